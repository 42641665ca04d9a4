#pragma once

#include "models/core/error.h"
#include "models/experiments/native_runner.h"
#include "models/experiments/symptom.h"

// Reproducing what was seen in a cell: once, or as an A/B run.
namespace nightjar {

/// The runner lacks the cell, but AORTA itself can run it.
class NoNativeTwin : public InputError {
public:
    using InputError::InputError;
};

/// Throws InputError when the finding has no cell that ran, and EnvironmentError without a runner.
Observation requireObservation(const RunnerProgram& runner, const Finding& finding, const RunOptions& options);

/// With a target AORTA runs the cell, and otherwise the native runner. Throws InputError when there is nothing to
/// reproduce or no way to, and EnvironmentError without a runner.
Experiment planReproduction(const RunnerProgram& runner, const History& history, Observation observed,
                            RunOptions options);

/// The sides of an A/B run that would load the last good and the first bad stack.
struct StackSuggestion {
    QString advice;
    QString firstLibraries;
    QString secondLibraries;
};

/// Nothing unless ROCm changed.
std::optional<StackSuggestion> suggestStacks(const Observation& observed);

} // namespace nightjar
