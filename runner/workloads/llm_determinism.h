#pragma once

#include "runner/workloads/workload.h"

namespace nightjar::runner {

/// At full scale. The small scale has a sixth of the blocks, and the same experts.
struct LlmVariant {
    int blocks;
    int experts;
};

/// Runs one training pass of a sharded transformer twice, and demands the same checksums.
std::unique_ptr<Workload> set_up_llm_determinism(const WorkloadContext& context, LlmVariant variant);
Demand llm_determinism_demand(int ranks, LlmVariant variant);

} // namespace nightjar::runner
