#include "models/experiments/bisection/target_shell.h"

#include "models/core/error.h"

#include <QDeadlineTimer>
#include <QRandomGenerator>

namespace nightjar {
namespace {

// In braces the shell reads it whole first, and leaves the orders that follow to `read`. One comes every few seconds,
// so two minutes of silence mean a connection that has died. A run's end is marked on both streams, since either may
// overtake the other. The time is taken here, where the network adds nothing.
constexpr const char* orderScript = R"sh({
fail() { echo "$1" >&2; exit 1; }
alive() { grep -lsa "NIGHTJAR_RUN=$mark" /proc/[0-9]*/environ | cut -d/ -f3; }
stop() {
    kill -TERM $(alive) 2>/dev/null || return 0
    tenths=30
    while [ "$tenths" -gt 0 ] && [ -n "$(alive)" ]; do sleep 0.1; tenths=$((tenths - 1)); done
    kill -KILL $(alive) 2>/dev/null
}
start() {
    began=$(date +%s%N)
    (cd "$1" || exit 127; shift; NIGHTJAR_RUN=$mark exec "$@") </dev/null
    code=$? ended=$(date +%s%N)
    stop
    printf '\n%s\n' "$mark" >&2
    printf '\n%s exit %s %s\n' "$mark" $code $((ended - began))
}
[ -z "$programs" ] || PATH=$programs:$PATH
cd "$checkout" 2>/dev/null || fail "there is no folder $checkout"
top=$(git rev-parse --show-toplevel) || fail "$checkout is in no git repository, or git is missing"
cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}
work=$cache/$mark
trap 'trap "" HUP INT TERM PIPE; stop; chmod -R u+w "$work"; rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM PIPE
mkdir -p "$work" || exit 1
printf '\n%s ready' "$mark"
for path in "$work" "$top"; do printf ' %s' "$(printf %s "$path" | base64 | tr -d '\n')"; done
echo
while order=$(timeout 120 sh -c 'read -r line && printf %s "$line"'); do eval "$order"; done
exit 0
}
)sh";

/// A shell word that stands for any text, and holds none of it.
QByteArray wordFor(const QString& text) {
    return "\"$(printf %s '" + text.toUtf8().toBase64() + "' | base64 -d)\"";
}

constexpr std::chrono::seconds timeToCleanUp(30);

} // namespace

TargetShell::TargetShell(const Shell& here, Target target)
    : Shell(here),
      m_target(std::move(target)),
      m_mark("nightjar-" + QByteArray::number(QRandomGenerator::system()->generate64(), 16)) {
    secrets().learn(m_target.prefix);
    QObject::connect(&m_prefix, &ChildProcess::printed, [this](const QByteArray& line) { hearOutput(line); });
    QObject::connect(&m_prefix, &ChildProcess::logged, [this](const QString& text) { hearErrors(text); });
    QObject::connect(&m_prefix, &ChildProcess::ended, [this](const ChildExit& exit) {
        m_end = exit;
        wake();
    });
    QObject::connect(&m_heartbeat, &QTimer::timeout, [this] { m_prefix.send(":\n"); });
    log("Waiting for the target " + m_target.name + '.');
    m_prefix.start({.command = m_target.prefix + QStringList{"sh", "-s"},
                    .giveUpAfter = std::chrono::weeks(3),
                    .input = "mark=" + m_mark + " checkout=" + wordFor(m_target.checkout) +
                             " programs=" + wordFor(m_target.programs) + '\n' + orderScript,
                    .keepsInputOpen = true});
    waitUntil([this] { return m_end || mustStop() || !m_folder.isEmpty(); });
    if (mustStop())
        throw Stopped();
    if (m_end)
        throwLost();
    m_heartbeat.start(std::chrono::seconds(5));
}

TargetShell::~TargetShell() {
    // The script gets to clean up by itself: srun would answer a signal by killing it.
    m_run = &m_idle;
    m_heartbeat.stop();
    m_prefix.closeInput();
    waitUntil([this, patience = QDeadlineTimer(timeToCleanUp)] { return m_end || patience.hasExpired(); });
}

void TargetShell::hearOutput(const QByteArray& line) {
    if (!line.startsWith(m_mark + ' ')) {
        notePrinted(*m_run, line, m_echo);
        return;
    }
    const QByteArrayList words = line.trimmed().split(' ');
    if (words.value(1) == "ready") {
        m_folder = QByteArray::fromBase64(words.value(2));
        m_repository = QByteArray::fromBase64(words.value(3));
    } else {
        m_run->printed.chop(1);
        m_run->exit.code = words.value(2).toInt();
        m_run->seconds = words.value(3).toDouble() / 1e9;
        --m_openStreams;
    }
    wake();
}

void TargetShell::hearErrors(const QString& text) {
    const QString endOfRun = m_mark + '\n';
    noteLogged(*m_run, QString(text).remove(endOfRun), m_echo);
    m_openStreams -= text.contains(endOfRun) ? 1 : 0;
    wake();
}

void TargetShell::throwLost() const {
    const QString reason = ProgramRun{m_end.value_or(ChildExit()), {}, m_run->logTail}.endText();
    if (!m_folder.isEmpty())
        throw EnvironmentError("the connection to the target " + m_target.name + " was lost (" + reason + ')');
    throw EnvironmentError("the target " + m_target.name + " cannot be used (" + reason +
                           "); a prefix has to work without a prompt, and pass standard input on");
}

void TargetShell::execute(const Launch& launch, ProgramRun& run, Echo echo) {
    QByteArray order = "start " + wordFor(launch.folder.isEmpty() ? m_repository : launch.folder) + " env";
    for (const auto& [name, value] : launch.variables.asKeyValueRange())
        order += ' ' + wordFor(name + '=' + value);
    for (const QString& word : launch.command)
        order += ' ' + wordFor(word);
    m_run = &run;
    m_echo = echo;
    m_openStreams = 2;
    const auto forget = qScopeGuard([this] { m_run = &m_idle; });
    m_prefix.send(order + " &\n");

    const auto isOver = [this] { return m_openStreams <= 0 || m_end || mustStop(); };
    const QDeadlineTimer limit(std::chrono::duration_cast<std::chrono::milliseconds>(launch.giveUpAfter));
    waitUntil([&] { return isOver() || limit.hasExpired(); });
    if (!isOver()) {
        run.exit.cause = ChildExit::Cause::Hung;
        m_prefix.send("stop\n");
        waitUntil([&, patience = QDeadlineTimer(timeToCleanUp)] { return isOver() || patience.hasExpired(); });
    }
    if (mustStop())
        throw Stopped();
    if (m_openStreams > 0)
        throwLost();
}

} // namespace nightjar
