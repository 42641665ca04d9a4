#include "runner/workloads/catalog.h"

#include "runner/workloads/gpu_smoke.h"
#include "runner/workloads/inference_offline.h"

#include <algorithm>
#include <array>

namespace nightjar::runner {

std::span<const Cell> all_cells() {
    static constexpr std::array cells{
        Cell{"gpu_smoke", "baseline-local", 1, "elapsed_per_iter", gpu_smoke_bytes, set_up_gpu_smoke},
        Cell{"inference_offline", "baseline-local", 1, "per_step", inference_offline_bytes, set_up_inference_offline},
    };
    return cells;
}

const Cell* find_cell(std::string_view name) {
    const auto cells = all_cells();
    const auto matches = [name](const Cell& cell) { return cell.entry == name || cell.id() == name; };
    return std::ranges::count_if(cells, matches) == 1 ? &*std::ranges::find_if(cells, matches) : nullptr;
}

} // namespace nightjar::runner
