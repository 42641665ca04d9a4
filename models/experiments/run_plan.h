#pragma once

#include "models/analysis/findings/finding.h"
#include "models/core/error.h"
#include "models/core/history.h"
#include "models/experiments/runner_program.h"
#include "models/experiments/symptom.h"
#include "models/experiments/target.h"

namespace nightjar {

/// The cell can still be run by AORTA itself.
class NoNativeTwin : public InputError {
public:
    using InputError::InputError;
};

/// Where and under what a cell runs.
struct Environment {
    QMap<QString, QString> variables{};
    QString libraryFolder{};
    std::optional<Target> target{}; ///< for AORTA itself; without one, the native runner

    /// The variables, with the library folder put before the search path that it extends.
    QMap<QString, QString> allVariables(const QString& libraryPath) const;
    /// "NCCL_ALGO=Ring, libraries /opt/rocm-7.2.4/lib"; empty when nothing is set.
    QString description() const;
};

/// Reads NAME=VALUE words. Throws InputError.
QMap<QString, QString> parseVariables(const QStringList& assignments);

/// What is not set is left to the runner, or to the recipe.
struct RunnerOptions {
    QString backend{};
    QString scale{};
    QString inject{};
    QString launcher{};
    std::optional<int> ranks{};
    std::optional<int> trials{};
    bool untilFailure = false;
    std::optional<quint32> seed{};
    std::optional<double> timeoutSeconds{};
    Environment environment{};
    std::optional<Environment> second{}; ///< makes it an A/B run, with `environment` as A
    int rounds = 5;                      ///< runs of each side of an A/B run
};

struct RunPlan {
    QString program; ///< the native runner
    QString cell;    ///< for a native run, the runner's own name for it: nothing imported reaches the command
    QString recipe;
    std::optional<Build> target;
    std::optional<Stack> lastGoodStack;
    Symptom symptom;
    RunnerOptions options;

    bool isOriginal() const { return options.environment.target.has_value(); }
    int originalRanks() const;
    double timeoutSeconds() const;
    /// The environment of each run in turn. An A/B run goes A, B, B, A, so that drift over time favours neither.
    std::vector<const Environment*> schedule() const;
};

/// `target` may be null. Throws InputError when there is nothing to reproduce or no way to, and EnvironmentError
/// without a runner.
RunPlan planRun(const RunnerProgram& runner, const Build* target, const QString& cell, const RunnerOptions& options);
/// The same for a finding, with its symptom and its first bad build.
RunPlan planRun(const RunnerProgram& runner, const Finding& finding, const RunnerOptions& options);

} // namespace nightjar
