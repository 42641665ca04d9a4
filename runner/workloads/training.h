#pragma once

#include "runner/workloads/workload.h"

namespace nightjar::runner {

/// Four steps of AdamW on an MLP, of which every rank has a full copy.
std::unique_ptr<Workload> set_up_training_ddp(const WorkloadContext& context);
Demand training_ddp_demand(int ranks);

/// The same on a transformer whose weights, gradients and optimizer state are sharded.
std::unique_ptr<Workload> set_up_training_fsdp(const WorkloadContext& context);
Demand training_fsdp_demand(int ranks);

} // namespace nightjar::runner
