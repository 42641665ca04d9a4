#pragma once

#include "models/experiments/attempt.h"

namespace nightjar {

/// One start of nightjar-runner that prints progress lines and ends with a report.
struct RunnerCall {
    QStringList command;
    QString reportPath;
    double timeoutSeconds = 0; ///< the runner's own, for all that it does
    Environment environment{};
};

RunnerCall callForCell(const RunPlan& plan, const Environment& environment, const QString& reportPath);

/// The flags that all of the runner's commands take, for those options that are set.
QStringList commonRunnerFlags(const RunnerOptions& options);

class NativeAttempt : public Attempt {
    Q_OBJECT

public:
    explicit NativeAttempt(RunnerCall call) : m_call(std::move(call)) {}

    void start() override;
    QStringList command() const override { return m_call.command; }

private:
    AttemptEnd endOf(const ChildExit& exit) const;

    RunnerCall m_call;
    RunProgress m_progress;
};

} // namespace nightjar
