#include "models/experiments/child_process.h"

#include "models/core/wording.h"

#include <QRegularExpression>

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

namespace nightjar {
namespace {

constexpr std::chrono::milliseconds graceBeforeKill(3000);

} // namespace

ChildProcess::ChildProcess(QObject* parent) : QObject(parent) {
    m_process.setChildProcessModifier([] {
        ::setsid();
        // Its own group misses the terminal's Ctrl-C, and nothing else tells it if we are killed.
        ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    });
    m_watchdog.setSingleShot(true);
    m_grace.setSingleShot(true);
    connect(&m_watchdog, &QTimer::timeout, this, [this] { stop(ChildExit::Cause::Hung); });
    connect(&m_grace, &QTimer::timeout, this, [this] { signalGroup(SIGKILL); });
    connect(&m_process, &QProcess::readyReadStandardOutput, this, [this] {
        while (m_process.canReadLine())
            emit printed(m_process.readLine());
    });
    connect(&m_process, &QProcess::readyReadStandardError, this, &ChildProcess::passLogOn);
    connect(&m_process, &QProcess::finished, this, &ChildProcess::onFinished);
    const auto onError = [this](QProcess::ProcessError error) {
        if (error != QProcess::FailedToStart)
            return;
        m_group = 0;
        emit ended({ChildExit::Cause::FailedToStart, 0, m_process.errorString()});
    };
    connect(&m_process, &QProcess::errorOccurred, this, onError, Qt::QueuedConnection);
}

ChildProcess::~ChildProcess() {
    m_process.disconnect(this);
    if (m_process.state() == QProcess::NotRunning)
        return;
    if (m_endsWithInput) {
        closeInput();
        m_process.waitForFinished(static_cast<int>(graceBeforeKill.count()));
    }
    signalGroup(SIGTERM);
    m_process.waitForFinished(static_cast<int>(graceBeforeKill.count()));
    signalGroup(SIGKILL);
}

void ChildProcess::start(const Launch& launch) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const auto& [name, value] : launch.variables.asKeyValueRange())
        environment.insert(name, value);
    m_process.setProcessEnvironment(environment);
    m_process.setWorkingDirectory(launch.folder);
    m_process.start(launch.command.first(), launch.command.mid(1));
    // Until the child has made its group, a signal to the group would miss it.
    if (!m_process.waitForStarted())
        return;
    m_group = m_process.processId();
    m_process.write(launch.input);
    m_endsWithInput = launch.keepsInputOpen;
    if (!m_endsWithInput)
        closeInput();
    m_watchdog.start(
        static_cast<int>(std::min<double>(1000 * launch.giveUpAfter.count(), std::numeric_limits<int>::max())));
}

void ChildProcess::cancel() {
    stop(ChildExit::Cause::Cancelled);
}

void ChildProcess::send(const QByteArray& input) {
    if (m_process.state() == QProcess::Running)
        m_process.write(input);
}

void ChildProcess::closeInput() {
    m_process.closeWriteChannel();
}

void ChildProcess::stop(ChildExit::Cause cause) {
    if (m_process.state() == QProcess::NotRunning || m_stopCause)
        return;
    m_stopCause = cause;
    signalGroup(SIGTERM);
    m_grace.start(graceBeforeKill);
}

void ChildProcess::passLogOn() {
    constexpr qsizetype longestLine = 1 << 20;
    m_unfinishedLog += m_logDecoder.decode(m_process.readAllStandardError());
    const bool waitsForMore = m_process.state() != QProcess::NotRunning && m_unfinishedLog.size() < longestLine;
    const qsizetype whole = waitsForMore
                                ? std::max(m_unfinishedLog.lastIndexOf('\n'), m_unfinishedLog.lastIndexOf('\r')) + 1
                                : m_unfinishedLog.size();
    const QString lines = m_unfinishedLog.left(whole);
    m_unfinishedLog.remove(0, whole);
    if (!lines.isEmpty())
        emit logged(lines);
}

void ChildProcess::signalGroup(int signal) const {
    // 0 would signal our own group.
    if (m_group > 0)
        ::kill(-static_cast<pid_t>(m_group), signal);
}

void ChildProcess::onFinished(int code, QProcess::ExitStatus status) {
    m_watchdog.stop();
    m_grace.stop();
    signalGroup(SIGKILL);
    m_group = 0;
    if (const QByteArray lastLine = m_process.readAllStandardOutput(); !lastLine.isEmpty())
        emit printed(lastLine);
    passLogOn();
    const auto natural = status == QProcess::CrashExit ? ChildExit::Cause::Crashed : ChildExit::Cause::Exited;
    emit ended({m_stopCause.value_or(natural), code});
}

QString shellText(const QStringList& arguments) {
    static const QRegularExpression bareWord(QRegularExpression::anchoredPattern("[A-Za-z0-9_.,:/=+-]+"));
    QStringList words;
    for (const QString& argument : arguments)
        words << (bareWord.match(argument).hasMatch() ? argument
                                                      : '\'' + singleLine(argument).replace('\'', "'\\''") + '\'');
    return words.join(' ');
}

} // namespace nightjar
