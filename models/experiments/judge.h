#pragma once

#include "models/experiments/run_plan.h"

namespace nightjar {

/// What a local run says about the symptom that it started from. Times and bits are compared only with this machine's
/// earlier runs in `history`, and a pass on other hardware never counts against the nightly's failure.
/// `local` must have a row for the plan's cell.
Reproduction judgeRun(const History& history, const RunPlan& plan, const Build& local);

/// With only its cell and target filled in.
Reproduction reproductionOf(const RunPlan& plan);

/// Whether a local run states that it loaded this stack: ROCm and torch for AORTA, HIP for the native runner.
bool ranOnStack(const Build& run, const Stack& stack);

} // namespace nightjar
