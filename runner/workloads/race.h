#pragma once

#include "runner/workloads/workload.h"

namespace nightjar::runner {

/// Looks for silent corruption while a copy, collectives and a transformer block run at once. Needs two ranks or more.
std::unique_ptr<Workload> set_up_race(const WorkloadContext& context);
Demand race_demand(int ranks);

} // namespace nightjar::runner
