#pragma once

#include "models/experiments/bisection/shell.h"
#include "models/experiments/environment.h"

namespace nightjar {

/// Runs programs on a target. Its prefix is started once and kept, so that a batch queue is waited for once and all
/// runs meet the same machine. When it ends, or the connection does, the target stops them and removes its folder.
class TargetShell : public Shell {
public:
    /// Waits for the target. Throws Stopped and EnvironmentError, as does run() once the connection is lost.
    TargetShell(const Shell& here, Target target);
    ~TargetShell() override;
    Q_DISABLE_COPY_MOVE(TargetShell)

    /// Empty at first.
    const QString& folder() const { return m_folder; }
    /// The top of the target's own checkout.
    const QString& repository() const { return m_repository; }

private:
    void execute(const Launch& launch, ProgramRun& run, Echo echo) override;
    void hearOutput(const QByteArray& line);
    void hearErrors(const QString& text);
    [[noreturn]] void throwLost() const;

    Target m_target;
    QByteArray m_mark; ///< starts the script's own lines
    QString m_folder;
    QString m_repository;
    ProgramRun m_idle; ///< takes what is said between runs
    ProgramRun* m_run = &m_idle;
    Echo m_echo = Echo::Errors;
    int m_openStreams = 0;
    std::optional<ChildExit> m_end;
    ChildProcess m_prefix;
    QTimer m_heartbeat;
};

} // namespace nightjar
