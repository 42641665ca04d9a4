#pragma once

#include "models/formats/progress_line.h"

#include <QProcess>
#include <QStringConverter>
#include <QTimer>

#include <chrono>

namespace nightjar {

struct RunnerExit {
    enum class Cause { Exited, FailedToStart, Crashed, Hung, Cancelled };
    Cause cause = Cause::Exited;
    int code = 0;
    QString detail{};
};

/// One start of the runner, in a process group of its own. Nothing of that group outlives this object.
class RunnerProcess : public QObject {
    Q_OBJECT

public:
    explicit RunnerProcess(QObject* parent = nullptr);
    ~RunnerProcess() override;

    /// The runner enforces its own timeout; `giveUpAfter` is for when the runner itself hangs.
    void start(const QStringList& command, std::chrono::milliseconds giveUpAfter);
    void cancel();

signals:
    void progressed(const nightjar::RunProgress& progress);
    void logged(const QString& text);
    /// Emitted exactly once, and never from inside start().
    void ended(const nightjar::RunnerExit& exit);

private:
    void stop(RunnerExit::Cause cause);
    void signalGroup(int signal) const;
    void readProgress();
    void onFinished(int code, QProcess::ExitStatus status);

    QProcess m_process;
    QTimer m_watchdog;
    QTimer m_grace;
    QStringDecoder m_logDecoder{QStringDecoder::Utf8};
    RunProgress m_progress;
    qint64 m_group = 0;
    std::optional<RunnerExit::Cause> m_stopCause;
};

} // namespace nightjar
