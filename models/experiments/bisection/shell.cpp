#include "models/experiments/bisection/shell.h"

#include "models/core/wording.h"
#include "models/readers/limits.h"

#include <QDir>
#include <QElapsedTimer>
#include <QEventLoop>
#include <QRandomGenerator>

#include <csignal>

namespace nightjar {
namespace {

/// A shell reports a program that a signal ended by this, plus the signal's number.
constexpr int signalExitBase = 128;

int signalOf(const ChildExit& exit) {
    return exit.cause == ChildExit::Cause::Crashed ? exit.code : std::max(0, exit.code - signalExitBase);
}

constexpr qsizetype keptCharacters = 4000;

/// Launchers such as torchrun start sessions of their own, which only a variable that they inherit gives away.
void killAllWith(const QByteArray& assignment) {
    for (const QString& process : QDir("/proc").entryList({"[1-9]*"}, QDir::Dirs, QDir::NoSort)) {
        if (QFile variables("/proc/" + process + "/environ");
            variables.open(QIODevice::ReadOnly) && variables.readAll().contains(assignment))
            ::kill(process.toInt(), SIGKILL);
    }
}

} // namespace

bool ProgramRun::foundDiskFull() const {
    // Test runners and build tools pass errors on as output.
    const QString said = logTail + QString::fromUtf8(printed.right(keptCharacters));
    return !succeeded() && (said.contains("No space left on device") || said.contains("Disk quota exceeded"));
}

QString ProgramRun::accident() const {
    constexpr int notExecutable = 126;
    constexpr int notFound = 127;
    if (foundDiskFull())
        return "it found the disk full (" + endText() + ')';
    if (exit.cause == ChildExit::Cause::Hung)
        return "it was stopped at the time limit, after " + roundedText(seconds, 2) + " s";
    if (exit.cause == ChildExit::Cause::FailedToStart || exit.code == notExecutable || exit.code == notFound)
        return "it could not be started (" + endText() + ')';
    const int signal = signalOf(exit);
    if (signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP)
        return QString("it was killed by signal %1").arg(signal) +
               (signal == SIGKILL ? ", as when memory runs out" : "");
    return {};
}

QString ProgramRun::endText() const {
    constexpr qsizetype longestReason = 300;
    if (exit.cause == ChildExit::Cause::FailedToStart)
        return exit.detail;
    if (exit.cause == ChildExit::Cause::Hung)
        return "a hang, stopped at the time limit after " + roundedText(seconds, 2) + " s";
    const QString reason = singleLine(logTail.trimmed().section('\n', -1)).left(longestReason);
    return (exit.cause == ChildExit::Cause::Exited ? "exit code " : "signal ") + QString::number(exit.code) +
           (reason.isEmpty() ? QString() : ": " + reason);
}

Shell::Shell(const std::atomic<bool>* stop, std::function<void(const QString&)> log)
    : m_stop(stop), m_log(std::move(log)) {
    m_secrets.learn(QProcessEnvironment::systemEnvironment().toStringList());
}

void Shell::log(const QString& line) const {
    if (m_log)
        m_log(m_secrets.hide(line) + '\n');
}

void Shell::notePrinted(ProgramRun& run, const QByteArray& line, Echo echo) const {
    if (run.printed.size() <= limits::documentBytes)
        run.printed += line;
    if (echo == Echo::Everything && m_log)
        m_log(m_secrets.hide(QString::fromUtf8(line)));
}

void Shell::noteLogged(ProgramRun& run, const QString& text, Echo echo) const {
    if (text.trimmed().isEmpty())
        return;
    const QString shown = m_secrets.hide(text);
    run.logTail = (run.logTail + shown).right(keptCharacters);
    if (echo != Echo::Nothing && m_log)
        m_log(shown);
}

void Shell::waitUntil(const std::function<bool()>& isOver) {
    QEventLoop loop;
    QTimer poll;
    QObject::connect(&poll, &QTimer::timeout, &loop, &QEventLoop::quit);
    poll.start(std::chrono::milliseconds(50));
    m_loop = &loop;
    // It gives -1 once the application quits, which ends every loop of its thread.
    while (!isOver() && loop.exec(QEventLoop::ExcludeUserInputEvents) >= 0) {
    }
    m_loop = nullptr;
}

void Shell::wake() {
    if (m_loop != nullptr)
        m_loop->quit();
}

void Shell::execute(const Launch& launch, ProgramRun& run, Echo echo) {
    const QString mark = QString::number(QRandomGenerator::system()->generate64(), 16);
    Launch marked = launch;
    marked.variables.insert("NIGHTJAR_RUN", mark);
    bool hasEnded = false;
    QElapsedTimer clock;
    ChildProcess process;
    QObject::connect(&process, &ChildProcess::printed, [&](const QByteArray& line) { notePrinted(run, line, echo); });
    QObject::connect(&process, &ChildProcess::logged, [&](const QString& text) { noteLogged(run, text, echo); });
    QObject::connect(&process, &ChildProcess::ended, [&](const ChildExit& exit) {
        run.exit = exit;
        run.seconds = static_cast<double>(clock.nsecsElapsed()) / 1e9;
        hasEnded = true;
        wake();
    });
    clock.start();
    process.start(marked);
    waitUntil([&] {
        if (mustStop())
            process.cancel();
        return hasEnded;
    });
    // A question to git or the file system starts nothing, and is asked too often to look each time.
    if (!launch.folder.isEmpty() || run.exit.cause != ChildExit::Cause::Exited)
        killAllWith("NIGHTJAR_RUN=" + mark.toLatin1());
    if (mustStop() || !hasEnded)
        throw Stopped();
}

ProgramRun Shell::run(Launch launch, Echo echo) {
    if (mustStop())
        throw Stopped();
    m_secrets.learn(launch.command);
    // Inside a git hook these are set, and would turn any git command on the user's checkout.
    launch.command = QStringList{"env", "-uGIT_DIR", "-uGIT_WORK_TREE", "-uGIT_INDEX_FILE", "--"} + launch.command;
    if (!launch.folder.isEmpty())
        launch.variables.insert("PWD", launch.folder);
    if (launch.giveUpAfter.count() <= 0)
        launch.giveUpAfter = std::chrono::years(1);
    ProgramRun run;
    execute(launch, run, echo);
    return run;
}

QString Shell::answerOf(const Launch& launch) {
    const ProgramRun answer = run(launch, Echo::Nothing);
    return answer.succeeded() ? QString::fromUtf8(answer.printed).trimmed() : QString();
}

} // namespace nightjar
