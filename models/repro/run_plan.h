#pragma once

#include "models/domain/history.h"
#include "models/findings/finding.h"
#include "models/repro/symptom.h"

namespace nightjar {

/// Passed on to nightjar-runner. What is not set is left to it.
struct RunnerOptions {
    QString backend{};
    QString scale{};
    QString inject{};
    std::optional<int> ranks{};
    std::optional<int> trials{};
    std::optional<quint32> seed{};
    std::optional<double> timeoutSeconds{};

    double effectiveTimeoutSeconds() const { return timeoutSeconds.value_or(300.0 * trials.value_or(1)); }
};

struct RunPlan {
    QString program;
    QString cell; ///< the runner's own name for it: nothing imported reaches the command
    std::optional<Build> target;
    Symptom symptom;
    RunnerOptions options;

    QStringList command(const QString& reportPath) const;
};

/// The bundled runner: $NIGHTJAR_RUNNER, else the program beside this one.
class RunnerProgram {
public:
    RunnerProgram();

    const QString& path() const { return m_path; }
    /// Asks the runner once. Throws EnvironmentError if it is missing or does not answer.
    const QStringList& nativeCells() const;
    /// For where a missing runner is no error.
    QStringList nativeCellsOrNone() const;

private:
    QString m_path;
    mutable std::optional<QStringList> m_nativeCells;
};

/// `target` may be null. Throws InputError when there is nothing to reproduce or no native twin, and EnvironmentError
/// without a runner.
RunPlan planRun(const RunnerProgram& runner, const Build* target, const QString& cell, const RunnerOptions& options);
/// The same for a finding, with its symptom and its first bad build.
RunPlan planRun(const RunnerProgram& runner, const Finding& finding, const RunnerOptions& options);

} // namespace nightjar
