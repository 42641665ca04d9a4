#pragma once

#include "models/experiments/native_attempt.h"

namespace nightjar {

/// A run of the runner that leaves an artifact.
struct ArtifactPlan {
    QString program;
    QString name;          ///< "parity", "check gemm", "diff"
    QStringList arguments; ///< all but where to write; nothing in them is imported text
    double timeoutSeconds = 0;
    Environment environment{};
    std::optional<Artifact> target{};

    /// What it writes is inside `folder`, and is all that is there.
    RunnerCall call(const QString& folder) const;
};

/// An empty list leaves the choice to the runner, which takes all.
struct SweepChoice {
    QStringList settings{};
    QStringList points{};
    QStringList plainCollective{}; ///< blocks that get the library's all-reduce on purpose
};

/// The failing points that the runner has. The runner adds the control.
QStringList pointsToRerun(const Artifact& target);

/// `target` may be null. Throws InputError for a target that cannot be run, or options that do not apply.
ArtifactPlan planSweep(const RunnerProgram& runner, const Artifact* target, const SweepChoice& choice,
                       const RunnerOptions& options);

/// `arguments` are a check's name and its own flags. Throws InputError for options that do not apply.
ArtifactPlan planCheck(const RunnerProgram& runner, const QStringList& arguments, const RunnerOptions& options);

/// Paths that the user chose. With `lhs` and `rhs`, both tensors are judged as their product.
struct DiffChoice {
    QString first;
    QString second;
    QString lhs{};
    QString rhs{};
    QString accumulate{};
};

/// Throws InputError if a path is lacking.
ArtifactPlan planDiff(const RunnerProgram& runner, const DiffChoice& choice);

/// The runner's command and what it is to test, for a rerun. Throws InputError.
QStringList rerunArguments(const Artifact& target);

/// The one-click run.
ArtifactPlan planRerun(const RunnerProgram& runner, const Artifact& target, const RunnerOptions& options);

/// To be said before the run, so that nobody expects more of it.
QString whatARerunCanShow(const Artifact& target);

} // namespace nightjar
