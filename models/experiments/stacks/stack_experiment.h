#pragma once

#include "models/experiments/experiment.h"
#include "models/experiments/stacks/stack_plan.h"

namespace nightjar {

/// Builds the plan's environments, runs the sides of each factor in turn, and concludes with every factor's effect.
/// The plan must have a trial.
Experiment stackExperiment(const StackPlan& plan);

/// For a plan without one.
Reproduction untriedConclusion(const StackPlan& plan);

/// What an environment's torch computes on.
struct TorchDevice {
    int gpus = 0;
    QString name = "the CPU";

    /// Throws Unbuildable if torch cannot be loaded, or has too few GPUs for the cell.
    static TorchDevice of(const QString& environmentFolder, const QString& cell, const Machine& machine, Shell& shell);
    /// As near to the nightly's as it allows.
    int ranksFor(int nightlyRanks) const { return std::min(nightlyRanks, gpus > 0 ? gpus : 2); }
};

/// A built environment as a place for AORTA to run.
Environment aortaIn(const CachedEnvironment& environment, const TorchDevice& device);

} // namespace nightjar
