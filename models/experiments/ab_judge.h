#pragma once

#include "models/experiments/run_plan.h"

namespace nightjar {

/// Whether bits or speed differ between the sides, and what that says about the symptom. `runs` follow the plan's
/// schedule. It counts for or against the nightly only if the sides really loaded its last good and first bad stacks.
Reproduction judgeAbRun(const RunPlan& plan, const std::vector<Build>& runs);

} // namespace nightjar
