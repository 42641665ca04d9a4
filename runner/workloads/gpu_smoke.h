#pragma once

#include "runner/workloads/workload.h"

namespace nightjar::runner {

Demand gpu_smoke_demand(int ranks);

/// Adds one to eight zeros and sums them, at either scale: can the device allocate, launch and copy at all?
std::unique_ptr<Workload> set_up_gpu_smoke(const WorkloadContext& context);

} // namespace nightjar::runner
