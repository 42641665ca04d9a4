#include "models/experiments/artifact_plan.h"

#include "models/analysis/artifacts/assessment.h"
#include "models/core/wording.h"

#include <QFileInfo>

namespace nightjar {
namespace {

constexpr double usualTimeoutSeconds = 300;

void requireRerunnable(const Artifact& target) {
    if (!target.isRepeatable())
        throw InputError(target.check() != nullptr ? "To compare these tensors again, use Run > Compare Tensors."
                                                   : "The runner has no version of this kind of artifact.");
}

ArtifactPlan planOf(const RunnerProgram& runner, const QString& name, const QStringList& arguments,
                    const RunnerOptions& options) {
    if (options.environment.target || options.second || options.trials || options.untilFailure)
        throw InputError(
            "Sweeps and checks are run by the native runner, once; targets, A/B runs and trials are for cells.");
    const double timeout = options.timeoutSeconds.value_or(usualTimeoutSeconds);
    return {runner.path(), name,
            arguments + QStringList{"--progress", "--timeout", QString::number(timeout)} + commonRunnerFlags(options),
            timeout, options.environment};
}

/// The flags are ours, chosen by what the file says, so that none of its text reaches the command.
QStringList checkArguments(const KernelCheck& check) {
    QStringList words{check.name};
    if (check.options.value("disable_stream_k") == "true")
        words << "--disable-stream-k";
    for (const QString leaf : {"32", "wide"}) {
        if (check.options.value("leaf") == leaf)
            words << "--leaf" << leaf;
    }
    return words;
}

QStringList sweepArguments(const SweepChoice& choice) {
    QStringList words{"parity"};
    for (const auto& [flag, names] : {std::pair{"--settings=", choice.settings},
                                      {"--points=", choice.points},
                                      {"--plain-collective=", choice.plainCollective}}) {
        if (!names.isEmpty())
            words << flag + names.join(',');
    }
    return words;
}

} // namespace

RunnerCall ArtifactPlan::call(const QString& folder) const {
    const QString report = folder + "/report.json";
    return {QStringList{program} + arguments + QStringList{"--out", name == "parity" ? folder : report}, report,
            timeoutSeconds, environment};
}

QStringList pointsToRerun(const Artifact& target) {
    const QStringList failing = assess(target).failing;
    QStringList points = knownParityPoints();
    points.removeIf([&](const QString& point) { return !failing.contains(point); });
    return points;
}

ArtifactPlan planSweep(const RunnerProgram& runner, const Artifact* target, const SweepChoice& choice,
                       const RunnerOptions& options) {
    constexpr qsizetype mostLaunches = 16;
    ArtifactPlan plan = planOf(runner, "parity", sweepArguments(choice), options);
    plan.timeoutSeconds *= static_cast<double>(choice.settings.isEmpty() ? mostLaunches : choice.settings.size());
    if (target != nullptr) {
        requireRerunnable(*target);
        plan.target = *target;
    }
    return plan;
}

ArtifactPlan planCheck(const RunnerProgram& runner, const QStringList& arguments, const RunnerOptions& options) {
    return planOf(runner, "check " + arguments.first(), QStringList{"check"} + arguments, options);
}

ArtifactPlan planDiff(const RunnerProgram& runner, const DiffChoice& choice) {
    constexpr double patienceSeconds = 3600;
    if (choice.first.isEmpty() || choice.second.isEmpty())
        throw InputError("Choose the two tensors.");
    if (choice.lhs.isEmpty() != choice.rhs.isEmpty())
        throw InputError("Choose both operands, or neither.");
    // An absolute path cannot be taken for a flag.
    const auto absolute = [](const QString& path) { return QFileInfo(path).absoluteFilePath(); };
    QStringList words{"diff", absolute(choice.first), absolute(choice.second)};
    if (!choice.lhs.isEmpty())
        words << "--lhs" << absolute(choice.lhs) << "--rhs" << absolute(choice.rhs) << "--accumulate"
              << choice.accumulate;
    return {runner.path(), "diff", words, patienceSeconds};
}

QStringList rerunArguments(const Artifact& target) {
    requireRerunnable(target);
    return target.check() != nullptr ? QStringList{"check"} + checkArguments(*target.check())
                                     : sweepArguments({.points = pointsToRerun(target)});
}

ArtifactPlan planRerun(const RunnerProgram& runner, const Artifact& target, const RunnerOptions& options) {
    requireRerunnable(target);
    if (target.check() == nullptr)
        return planSweep(runner, &target, {.points = pointsToRerun(target)}, options);
    ArtifactPlan plan = planCheck(runner, checkArguments(*target.check()), options);
    plan.target = target;
    return plan;
}

QString whatARerunCanShow(const Artifact& target) {
    requireRerunnable(target);
    if (target.check() != nullptr)
        return "Runs the " + target.noun() + " on this machine.";
    const QStringList points = pointsToRerun(target);
    return "Sweeps " +
           (points.isEmpty() ? "all points" : counted(points.size(), "failing point") + " and the control") +
           (target.provenance().local
                ? " on this machine."
                : " here with Nightjar's kernels. That tests this machine's collectives, and not RL-Kernel's code.");
}

} // namespace nightjar
