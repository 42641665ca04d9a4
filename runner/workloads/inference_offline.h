#pragma once

#include "runner/workloads/workload.h"

namespace nightjar::runner {

/// With room for the host's copy of the weights and the matrix library's work space.
Demand inference_offline_demand(int ranks);

/// Prefills random prompts through an untrained BF16 transformer, then decodes greedily.
std::unique_ptr<Workload> set_up_inference_offline(const WorkloadContext& context);

} // namespace nightjar::runner
