#pragma once

#include "runner/workloads/workload.h"

namespace nightjar::runner {

std::size_t gpu_smoke_bytes();

/// Adds one to eight zeros and sums them, at either scale: can the device allocate, launch and copy at all?
std::unique_ptr<Workload> set_up_gpu_smoke(const WorkloadContext& context);

} // namespace nightjar::runner
