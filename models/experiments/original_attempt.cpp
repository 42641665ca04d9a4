#include "models/experiments/original_attempt.h"

#include "models/core/error.h"
#include "models/experiments/command_text.h"
#include "models/experiments/recipe.h"
#include "models/readers/json/json.h"

#include <QFileInfo>
#include <QRandomGenerator>
#include <QStandardPaths>

#include <cmath>

namespace nightjar {
namespace {

constexpr const char* scriptPreamble = R"sh(
say() { printf 'nightjar %s ' "$1"; base64 | tr -d '\n'; echo; }
fail() { echo "$1" >&2; exit 1; }
cd "$checkout" 2>/dev/null || fail "there is no folder $checkout"
)sh";

constexpr const char* lookAroundScript = R"sh(
[ -z "$programs" ] || PATH=$programs:$PATH
[ -f "./$recipe" ] || fail "there is no recipe $recipe in $checkout"
for program in aorta $launcher; do
    command -v "$program" >/dev/null || fail "$program is not on the PATH; name the folder that holds it in the target"
    printf %s "$(command -v "$program")" | say "$program"
done
say recipe <"./$recipe"
printf %s "$PATH" | say path
printf %s "${LD_LIBRARY_PATH:-}" | say library_path
git rev-parse HEAD 2>/dev/null | say commit
git status --porcelain --untracked-files=no 2>/dev/null | say changes
[ -z "$libraries" ] || [ -d "$libraries" ] || fail "there is no library folder $libraries"
)sh";

constexpr const char* uploadScript = R"sh(
mkdir "$work" || fail "cannot make a work folder in $checkout"
printf '%s\n' "$recipe" >"$work/recipe.yaml"
)sh";

constexpr const char* collectScript = R"sh(
for sweep in "$work"/out/*/*/*/; do
    [ ! -f "$sweep/matrix.json" ] || say matrix <"$sweep/matrix.json"
    [ ! -f "$sweep/host_env.json" ] || say host <"$sweep/host_env.json"
    for trial in "$sweep"/cells/*/*/trial_*.json; do
        [ ! -f "$trial" ] || say trial <"$trial"
    done
done
rm -rf "$work"
)sh";

QString fullPathOf(const QString& program, const QString& firstFolder = {}) {
    QString path = firstFolder.isEmpty() ? QString() : QStandardPaths::findExecutable(program, {firstFolder});
    if (path.isEmpty())
        path = QStandardPaths::findExecutable(program);
    return path.isEmpty() ? program : path;
}

} // namespace

OriginalAttempt::OriginalAttempt(const RunPlan& plan, const Environment& environment, const Target& target)
    : m_plan(plan),
      m_environment(environment),
      m_target(target),
      m_workFolder(".nightjar-" + QString::number(QRandomGenerator::system()->generate64(), 16)) {}

QStringList OriginalAttempt::onTarget(QStringList words) const {
    // Unlike the other prefixes, ssh joins its arguments into a line for the remote shell.
    if (std::ranges::any_of(m_target.prefix, [](const QString& word) { return QFileInfo(word).fileName() == "ssh"; }))
        words = {shellText(words)};
    words = m_target.prefix + words;
    words.first() = fullPathOf(words.first());
    return words;
}

QStringList OriginalAttempt::command() const {
    const bool isHere = m_target.prefix.isEmpty();
    const auto program = [&](const QString& name) {
        return m_values.contains(name) ? QString::fromUtf8(m_values.value(name))
               : isHere                ? fullPathOf(name, m_target.programs)
                                       : name;
    };
    QStringList words{
        program("aorta"),      "sweep",   "run", "--recipe", m_workFolder + "/recipe.yaml", "--output-dir",
        m_workFolder + "/out", "--strict"};
    if (m_plan.originalRanks() > 1)
        words = QStringList{program("torchrun"), "--standalone",
                            "--nproc_per_node=" + QString::number(m_plan.originalRanks())} +
                words;
    if (isHere)
        return words;

    // Stopping ssh or docker does not stop what they started, so the target keeps the time limit too.
    QStringList wrapper{"env", "-C", m_target.checkout};
    if (!m_target.programs.isEmpty() && m_values.contains("path"))
        wrapper << "PATH=" + m_values.value("path");
    const auto variables = m_environment.allVariables(m_values.value("library_path"));
    for (const auto& [name, value] : variables.asKeyValueRange())
        wrapper << name + '=' + value;
    constexpr double secondsAfterOurOwn = 10;
    wrapper << "timeout" << "-k" << "30"
            << QString::number(std::ceil(m_plan.timeoutSeconds() + secondsAfterOurOwn), 'f', 0);
    return onTarget(wrapper + words);
}

void OriginalAttempt::runScript(const char* stage, const QMap<QString, QByteArray>& inputs, const char* body,
                                void (OriginalAttempt::*next)()) {
    // Long enough for a login or a place in a batch queue.
    constexpr std::chrono::seconds patience(600);
    QMap<QString, QByteArray> values = inputs;
    values.insert("checkout", m_target.checkout.toUtf8());
    values.insert("work", m_workFolder.toUtf8());
    QByteArray script;
    for (const auto& [name, value] : values.asKeyValueRange())
        script += name.toLatin1() + "=$(printf %s '" + value.toBase64() + "' | base64 -d)\n";
    // In braces the shell reads it whole first, so that no command in it can swallow the rest as its input.
    script += QByteArray("{") + scriptPreamble + body + "echo | say done\n}\n";

    m_values.remove("done");
    emit progressed({"target " + m_target.name, stage});
    const ChildProcess& process =
        launch({onTarget({"sh", "-s"}), patience, {}, {}, script}, [this, next](const ChildExit& exit) {
            if (m_values.contains("done"))
                (this->*next)();
            else if (exit.cause == ChildExit::Cause::Exited && exit.code == 0)
                endEarly({RunRecord::State::CouldNotRun,
                          "The target's prefix must pass standard input on: docker needs -i."});
            else
                endEarly({RunRecord::State::CouldNotRun, "On the target " + m_target.name + ": " + lastLoggedLine()});
        });
    connect(&process, &ChildProcess::printed, this, [this](const QByteArray& line) {
        if (const QByteArrayList words = line.trimmed().split(' '); words.size() >= 2 && words.first() == "nightjar")
            m_values.insert(words.at(1), QByteArray::fromBase64(words.value(2)));
        else
            emit logged(QString::fromUtf8(line));
    });
}

void OriginalAttempt::start() {
    runScript("reading the recipe",
              {{"programs", m_target.programs.toUtf8()},
               {"recipe", m_plan.recipe.toUtf8()},
               {"libraries", m_environment.libraryFolder.toUtf8()},
               {"launcher", m_plan.originalRanks() > 1 ? "torchrun" : ""}},
              lookAroundScript, &OriginalAttempt::upload);
}

void OriginalAttempt::upload() {
    try {
        const QByteArray recipe =
            recipeWithOneCell(m_values.value("recipe"), m_plan.cell.section("::", 1), m_plan.options.trials);
        m_workFolderExists = true;
        runScript("writing the one-cell recipe", {{"recipe", recipe}}, uploadScript, &OriginalAttempt::run);
    } catch (const InputError& error) {
        endEarly(
            {RunRecord::State::Refused, m_plan.recipe + " on the target " + m_target.name + ": " + error.message()});
    }
}

void OriginalAttempt::run() {
    Launch sweep{command(), std::chrono::duration<double>(m_plan.timeoutSeconds())};
    if (m_target.prefix.isEmpty()) {
        sweep.folder = m_target.checkout;
        sweep.variables = m_environment.allVariables(m_values.value("library_path"));
        sweep.variables.insert("PATH", m_values.value("path"));
    }
    emit progressed({"target " + m_target.name, "running AORTA"});
    emit logged("Running " + shellText(sweep.command) + '\n');
    const ChildProcess& process = launch(sweep, [this](const ChildExit& exit) {
        m_exit = exit;
        m_lastWords = lastLoggedLine();
        collect();
    });
    connect(&process, &ChildProcess::printed, this,
            [this](const QByteArray& line) { emit logged(QString::fromUtf8(line)); });
}

void OriginalAttempt::endEarly(const AttemptEnd& end) {
    if (!m_earlyEnd)
        m_earlyEnd = end;
    if (m_workFolderExists)
        collect();
    else
        emit ended(*m_earlyEnd);
}

void OriginalAttempt::collect() {
    m_workFolderExists = false;
    runScript("collecting the results", {}, collectScript, &OriginalAttempt::finish);
}

void OriginalAttempt::finish() {
    if (m_earlyEnd) {
        emit ended(*m_earlyEnd);
        return;
    }
    // With changes to tracked files, the commit does not identify the code.
    const QString commit = m_values.value("commit").trimmed() + (m_values.value("changes").isEmpty() ? "" : "-dirty");
    SweepFiles files{m_plan.cell,
                     m_plan.recipe,
                     m_target.name,
                     commit,
                     m_plan.originalRanks(),
                     m_values.value("matrix"),
                     m_values.value("host"),
                     m_values.values("trial")};
    const bool hung = m_exit.cause == ChildExit::Cause::Hung;
    constexpr int abortedByShell = 134;
    constexpr int segfaultByShell = 139;
    const bool crashed =
        m_exit.cause == ChildExit::Cause::Crashed || m_exit.code == abortedByShell || m_exit.code == segfaultByShell;
    files.faultWithoutMatrix = hung ? Fault::Hang : Fault::Crash;
    files.reasonWithoutMatrix =
        hung ? QString("timed out (%1s)").arg(m_plan.timeoutSeconds()) : "AORTA crashed before it wrote matrix.json";
    try {
        if (files.matrix.isEmpty() && !hung && !crashed)
            throw EnvironmentError(QString("AORTA wrote no matrix.json (exit %1): ").arg(m_exit.code) + m_lastWords);
        emit ended({RunRecord::State::Finished, {}, QByteArray::fromStdString(reportOfSweep(files).dump())});
    } catch (const InputError& error) {
        emit ended({RunRecord::State::CouldNotRun, "AORTA's results cannot be read: " + error.message()});
    } catch (const EnvironmentError& error) {
        emit ended({RunRecord::State::CouldNotRun, error.message()});
    }
}

} // namespace nightjar
