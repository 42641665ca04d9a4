#pragma once

#include <QMap>
#include <QProcess>
#include <QStringConverter>
#include <QTimer>

#include <chrono>

namespace nightjar {

struct Launch {
    QStringList command;
    std::chrono::duration<double> giveUpAfter{};
    QMap<QString, QString> variables{}; ///< on top of our own
    QString folder{};
    QByteArray input{};
    bool keepsInputOpen = false; ///< for a program that ends by itself once its input does
};

struct ChildExit {
    enum class Cause { Exited, FailedToStart, Crashed, Hung, Cancelled };
    Cause cause = Cause::Exited;
    int code = 0;
    QString detail{};
};

/// One start of a program, in a process group of its own. Nothing of that group outlives this object. It has no
/// terminal, so a program that wants to ask a question fails at once.
class ChildProcess : public QObject {
    Q_OBJECT

public:
    explicit ChildProcess(QObject* parent = nullptr);
    ~ChildProcess() override;

    void start(const Launch& launch);
    void cancel();
    /// These are for a launch that keeps its input open.
    void send(const QByteArray& input);
    void closeInput();

signals:
    /// Standard output, a line at a time.
    void printed(const QByteArray& line);
    /// Standard error, in whole lines, so that no secret is cut in two.
    void logged(const QString& text);
    /// Emitted exactly once, and never from inside start().
    void ended(const nightjar::ChildExit& exit);

private:
    void stop(ChildExit::Cause cause);
    void passLogOn();
    void signalGroup(int signal) const;
    void onFinished(int code, QProcess::ExitStatus status);

    QProcess m_process;
    QTimer m_watchdog;
    QTimer m_grace;
    QStringDecoder m_logDecoder{QStringDecoder::Utf8};
    QString m_unfinishedLog;
    qint64 m_group = 0;
    bool m_endsWithInput = false;
    std::optional<ChildExit::Cause> m_stopCause;
};

/// For people to read and paste: each argument stays one word, whatever it holds.
QString shellText(const QStringList& arguments);

} // namespace nightjar
