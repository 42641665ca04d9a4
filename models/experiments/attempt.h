#pragma once

#include "models/experiments/child_process.h"
#include "models/experiments/run_plan.h"
#include "models/experiments/run_record.h"

namespace nightjar {

struct AttemptEnd {
    RunRecord::State state = RunRecord::State::Finished;
    QString problem{};
    QByteArray report{}; ///< in the nightly's format, when finished
};

/// One run of a plan's cell in one environment, by the native runner or by AORTA.
class Attempt : public QObject {
    Q_OBJECT

public:
    virtual void start() = 0;
    /// What runs or ran, with the program's full path.
    virtual QStringList command() const = 0;
    void cancel();

signals:
    void progressed(const nightjar::RunProgress& progress);
    void logged(const QString& text);
    void ended(const nightjar::AttemptEnd& end);

protected:
    /// Passes the program's standard error on. `onEnd` is not called after a cancel or a failure to start.
    ChildProcess& launch(const Launch& launch, std::function<void(const ChildExit&)> onEnd);
    virtual void endEarly(const AttemptEnd& end) { emit ended(end); }
    /// Of the program launched last.
    QString lastLoggedLine() const;

private:
    ChildProcess* m_process = nullptr;
    QString m_logTail;
};

/// `folder` is for temporary files. Both must outlive the attempt.
std::unique_ptr<Attempt> makeAttempt(const RunPlan& plan, const Environment& environment, const QString& folder);

} // namespace nightjar
