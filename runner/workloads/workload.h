#pragma once

#include "runner/backends/default_scale.h"
#include "runner/backends/device.h"
#include "runner/protocol/messages.h"
#include "runner/ranks/world.h"

#include <functional>
#include <memory>
#include <string>

namespace nightjar::runner {

/// All that a workload may use. It outlives the workload.
struct WorkloadContext {
    Device& device;
    World& world;
    Collectives* collectives = nullptr; ///< Null for a single rank.
    Placement placement{};
    CellJob job;
    Scale scale = Scale::full;
    /// Opens the CPU to check the device against. Empty when the device is the CPU.
    std::function<std::unique_ptr<Device>()> open_reference{};
    /// Announces a stage, with the share of the current trial that is done.
    std::function<void(const std::string& stage, double fraction)> announce = [](const std::string&, double) {};
};

/// One cell's computation. The constructor sets up and warms up, which counts as start-up time.
class Workload {
public:
    virtual ~Workload() = default;

    /// Every rank runs it. Rank 0 gives the metrics and every check, and any rank can fail a check.
    virtual Trial run_trial() = 0;
};

Demand gpu_smoke_demand(int ranks);

/// Adds one to eight zeros and sums them, at either scale: can the device allocate, launch and copy at all?
std::unique_ptr<Workload> set_up_gpu_smoke(const WorkloadContext& context);

/// With room for the host's copy of the weights and the matrix library's work space.
Demand inference_offline_demand(int ranks);

/// Prefills random prompts through an untrained BF16 transformer, then decodes greedily.
std::unique_ptr<Workload> set_up_inference_offline(const WorkloadContext& context);

/// Four steps of AdamW on an MLP, of which every rank has a full copy.
std::unique_ptr<Workload> set_up_training_ddp(const WorkloadContext& context);
Demand training_ddp_demand(int ranks);

/// The same on a transformer whose weights, gradients and optimizer state are sharded.
std::unique_ptr<Workload> set_up_training_fsdp(const WorkloadContext& context);
Demand training_fsdp_demand(int ranks);

/// Looks for silent corruption while a copy, collectives and a transformer block run at once. Needs two ranks or more.
std::unique_ptr<Workload> set_up_race(const WorkloadContext& context);
Demand race_demand(int ranks);

/// At full scale. The small scale has a sixth of the blocks, and the same experts.
struct LlmVariant {
    int blocks;
    int experts;
};

/// Runs one training pass of a sharded transformer twice, and demands the same bits.
std::unique_ptr<Workload> set_up_llm_determinism(const WorkloadContext& context, LlmVariant variant);
Demand llm_determinism_demand(int ranks, LlmVariant variant);

} // namespace nightjar::runner
