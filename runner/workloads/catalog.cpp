#include "runner/workloads/catalog.h"

#include "runner/workloads/workload.h"

#include <algorithm>
#include <array>

namespace nightjar::runner {
namespace {

constexpr std::array race_environment{Variable{"GPU_MAX_HW_QUEUES", "4"}, Variable{"NCCL_PROTO", "Simple"}};
constexpr std::array tf32_off_environment{Variable{"DISABLE_TF32", "1"}};

constexpr Cell race_cell(std::string_view entry, int ranks) {
    return {entry, "smoke", ranks, "elapsed_per_iter", race_demand, set_up_race, 2, race_environment};
}

template <int Blocks, int Experts>
constexpr Cell llm_cell(std::string_view entry, std::string_view name, int ranks) {
    return {entry,
            name,
            ranks,
            "elapsed_per_iter",
            [](int count) { return llm_determinism_demand(count, {Blocks, Experts}); },
            [](const WorkloadContext& context) { return set_up_llm_determinism(context, {Blocks, Experts}); }};
}

constexpr Cell tf32_off_cell(std::string_view entry, int ranks) {
    Cell cell = llm_cell<24, 1>(entry, "tf32_off-bf16-24L", ranks);
    cell.environment = tf32_off_environment;
    cell.note = "Every matrix product here has BF16 operands, so turning TF32 off changes nothing in this computation.";
    return cell;
}

} // namespace

std::span<const Cell> all_cells() {
    static constexpr std::array cells{
        Cell{"gpu_smoke", "baseline-local", 1, "elapsed_per_iter", gpu_smoke_demand, set_up_gpu_smoke},
        Cell{"inference_offline", "baseline-local", 1, "per_step", inference_offline_demand, set_up_inference_offline},
        Cell{"training_ddp", "baseline-local", 2, "per_step", training_ddp_demand, set_up_training_ddp},
        Cell{"training_fsdp", "baseline-local", 2, "per_step", training_fsdp_demand, set_up_training_fsdp},
        race_cell("race", 2),
        llm_cell<24, 1>("llm_determinism", "baseline-bf16-24L", 2),
        llm_cell<12, 1>("llm_determinism", "bf16-12L", 2),
        tf32_off_cell("llm_determinism", 2),
        llm_cell<12, 4>("llm_determinism", "moe4-bf16-12L", 2),
        Cell{"training_ddp_8gpu", "baseline-local", 8, "per_step", training_ddp_demand, set_up_training_ddp},
        Cell{"training_fsdp_8gpu", "baseline-local", 8, "per_step", training_fsdp_demand, set_up_training_fsdp},
        race_cell("race_8gpu", 8),
        llm_cell<24, 1>("llm_determinism_8gpu", "baseline-bf16-24L", 8),
        llm_cell<12, 1>("llm_determinism_8gpu", "bf16-12L", 8),
        tf32_off_cell("llm_determinism_8gpu", 8),
        llm_cell<12, 4>("llm_determinism_8gpu", "moe4-bf16-12L", 8),
    };
    return cells;
}

const Cell* find_cell(std::string_view name) {
    const auto cells = all_cells();
    const auto matches = [name](const Cell& cell) { return cell.entry == name || cell.id() == name; };
    return std::ranges::count_if(cells, matches) == 1 ? &*std::ranges::find_if(cells, matches) : nullptr;
}

} // namespace nightjar::runner
