#include "models/experiments/bisection/shell.h"

#include "models/core/wording.h"
#include "models/readers/limits.h"

#include <QElapsedTimer>
#include <QEventLoop>

#include <csignal>

namespace nightjar {
namespace {

/// A shell reports a program that a signal ended by this, plus the signal's number.
constexpr int signalExitBase = 128;

int signalOf(const ChildExit& exit) {
    return exit.cause == ChildExit::Cause::Crashed ? exit.code : std::max(0, exit.code - signalExitBase);
}

} // namespace

bool ProgramRun::foundDiskFull() const {
    return !succeeded() && (logTail.contains("No space left on device") || logTail.contains("Disk quota exceeded"));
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

ProgramRun Shell::run(Launch launch, Echo echo) {
    using namespace std::chrono_literals;
    const auto mustStop = [this] { return m_stop != nullptr && *m_stop; };
    if (mustStop())
        throw Stopped();
    m_secrets.learn(launch.command);
    // Inside a git hook these are set, and would turn any git command on the user's checkout.
    launch.command = QStringList{"env", "-uGIT_DIR", "-uGIT_WORK_TREE", "-uGIT_INDEX_FILE", "--"} + launch.command;
    if (!launch.folder.isEmpty())
        launch.variables.insert("PWD", launch.folder);
    if (launch.giveUpAfter <= 0s)
        launch.giveUpAfter = std::chrono::years(1);

    ProgramRun run;
    ChildProcess process;
    QEventLoop loop;
    QObject::connect(&process, &ChildProcess::printed, &loop, [&](const QByteArray& line) {
        if (run.printed.size() <= limits::documentBytes)
            run.printed += line;
        if (echo == Echo::Everything && m_log)
            m_log(m_secrets.hide(QString::fromUtf8(line)));
    });
    QObject::connect(&process, &ChildProcess::logged, &loop, [&](const QString& text) {
        constexpr qsizetype keptCharacters = 4000;
        const QString shown = m_secrets.hide(text);
        run.logTail = (run.logTail + shown).right(keptCharacters);
        if (echo != Echo::Nothing && m_log)
            m_log(shown);
    });
    QElapsedTimer clock;
    QObject::connect(&process, &ChildProcess::ended, &loop, [&](const ChildExit& exit) {
        run.exit = exit;
        run.seconds = static_cast<double>(clock.nsecsElapsed()) / 1e9;
        loop.quit();
    });
    QTimer poll;
    QObject::connect(&poll, &QTimer::timeout, &loop, [&] {
        if (mustStop())
            process.cancel();
    });
    poll.start(50ms);
    clock.start();
    process.start(launch);
    // Also when the application quits, which ends every loop of its thread.
    loop.exec(QEventLoop::ExcludeUserInputEvents);
    if (mustStop() || run.seconds == 0)
        throw Stopped();
    return run;
}

} // namespace nightjar
