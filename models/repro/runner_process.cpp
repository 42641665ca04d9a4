#include "models/repro/runner_process.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

namespace nightjar {
namespace {

constexpr std::chrono::milliseconds graceBeforeKill(3000);

} // namespace

RunnerProcess::RunnerProcess(QObject* parent) : QObject(parent) {
    m_process.setStandardInputFile(QProcess::nullDevice());
    m_process.setChildProcessModifier([] {
        ::setpgid(0, 0);
        // Its own group misses the terminal's Ctrl-C, and nothing else tells it if we are killed.
        ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    });
    m_watchdog.setSingleShot(true);
    m_grace.setSingleShot(true);
    connect(&m_watchdog, &QTimer::timeout, this, [this] { stop(RunnerExit::Cause::Hung); });
    connect(&m_grace, &QTimer::timeout, this, [this] { signalGroup(SIGKILL); });
    connect(&m_process, &QProcess::readyReadStandardOutput, this, &RunnerProcess::readProgress);
    connect(&m_process, &QProcess::readyReadStandardError, this,
            [this] { emit logged(m_logDecoder.decode(m_process.readAllStandardError())); });
    connect(&m_process, &QProcess::finished, this, &RunnerProcess::onFinished);
    const auto onError = [this](QProcess::ProcessError error) {
        if (error != QProcess::FailedToStart)
            return;
        m_group = 0;
        emit ended({RunnerExit::Cause::FailedToStart, 0, m_process.errorString()});
    };
    connect(&m_process, &QProcess::errorOccurred, this, onError, Qt::QueuedConnection);
}

RunnerProcess::~RunnerProcess() {
    m_process.disconnect(this);
    if (m_process.state() == QProcess::NotRunning)
        return;
    signalGroup(SIGTERM);
    m_process.waitForFinished(static_cast<int>(graceBeforeKill.count()));
    signalGroup(SIGKILL);
}

void RunnerProcess::start(const QStringList& command, std::chrono::milliseconds giveUpAfter) {
    m_process.start(command.first(), command.mid(1));
    // Until the child has made its group, a signal to the group would miss it.
    if (m_process.waitForStarted()) {
        m_group = m_process.processId();
        m_watchdog.start(std::min(giveUpAfter, std::chrono::milliseconds(std::numeric_limits<int>::max())));
    }
}

void RunnerProcess::cancel() {
    stop(RunnerExit::Cause::Cancelled);
}

void RunnerProcess::stop(RunnerExit::Cause cause) {
    if (m_process.state() == QProcess::NotRunning || m_stopCause)
        return;
    m_stopCause = cause;
    signalGroup(SIGTERM);
    m_grace.start(graceBeforeKill);
}

void RunnerProcess::signalGroup(int signal) const {
    // 0 would signal our own group.
    if (m_group > 0)
        ::kill(-static_cast<pid_t>(m_group), signal);
}

void RunnerProcess::readProgress() {
    while (m_process.canReadLine()) {
        const QByteArray line = m_process.readLine();
        if (applyProgressLine(line, m_progress))
            emit progressed(m_progress);
        else
            emit logged(QString::fromUtf8(line));
    }
}

void RunnerProcess::onFinished(int code, QProcess::ExitStatus status) {
    m_watchdog.stop();
    m_grace.stop();
    signalGroup(SIGKILL);
    m_group = 0;
    const auto natural = status == QProcess::CrashExit ? RunnerExit::Cause::Crashed : RunnerExit::Cause::Exited;
    emit ended({m_stopCause.value_or(natural), code});
}

} // namespace nightjar
