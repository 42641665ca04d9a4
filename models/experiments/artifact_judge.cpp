#include "models/experiments/artifact_judge.h"

#include "models/analysis/artifacts/artifact_findings.h"
#include "models/core/wording.h"

namespace nightjar {
namespace {

std::pair<Outcome, QString> ruleOnRerun(const Artifact* target, const Artifact& local) {
    using enum Outcome;
    const Assessment there = target != nullptr ? assess(*target) : Assessment();
    const Assessment here = assess(local);
    if (local.provenance().hasDeliberateFault())
        return {Inconclusive, "The fault was deliberate, so this run says nothing about another."};
    if (target == nullptr || (there.failing.isEmpty() && there.gaps.isEmpty()) ||
        target->provenance().hasDeliberateFault())
        return {Inconclusive, "There was no failure to reproduce; the run's own verdict is the answer."};

    const bool isSameSetup = target->provenance().setup() == local.provenance().setup();
    QStringList common = there.failing;
    common.removeIf([&](const QString& name) { return !here.failing.contains(name); });
    if (!common.isEmpty())
        return {Reproduced, "It fails here too, at " + listedBriefly(common) +
                                (target->provenance().local ? "." : ", though with other kernels.")};
    if (there.failing.isEmpty() && !here.gaps.isEmpty() && isSameSetup)
        return {Reproduced, "It fails to finish here too."};
    if (here.verdict != ArtifactVerdict::Pass)
        return {Inconclusive, "The run did not pass, but not for the same reason."};
    if (isSameSetup && settles(local, *target))
        return {NotReproduced,
                "It passes on the same set-up. That does not show that the failure is gone: it may be rare."};
    return {Inconclusive, isSameSetup ? "It passes, but leaves out some of what failed."
                                      : "It passes here, but with other code or on another device, so the failure is "
                                        "neither confirmed nor ruled out."};
}

} // namespace

void judgeRerun(const Artifact* target, const Artifact& local, Reproduction& run) {
    std::tie(run.outcome, run.explanation) = ruleOnRerun(target, local);
    if (target == nullptr)
        return;
    if (!target->provenance().local)
        run.differences << "Code: Nightjar's own kernels with seeded weights, and not RL-Kernel with the model's.";
    else if (target->provenance().setup() != local.provenance().setup())
        run.differences << "Set-up: " + local.provenance().setup() + "; the other had " + target->provenance().setup() +
                               '.';
    const auto changes = changesBetween(target->provenance(), local.provenance());
    for (const auto& [name, values] : changes.asKeyValueRange()) {
        if (target->provenance().local || name == "gpu" || name == "nccl")
            run.differences << name + ": " + values.second + "; the other had " + values.first + '.';
    }
    if (run.outcome == Outcome::Reproduced)
        run.nextStep = "File the summary with this run's log.";
    else if (!target->provenance().local && assess(*target).verdict != ArtifactVerdict::Pass)
        run.nextStep = "Run RL-Kernel's own parity check again at that commit, and keep each launch's log.";
}

} // namespace nightjar
