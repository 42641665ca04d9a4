#pragma once

#include "runner/backends/default_scale.h"

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace nightjar::runner {

class Workload;
struct WorkloadContext;

struct Variable {
    const char* name;
    const char* value;
};

/// A cell of the nightly that the runner computes.
struct Cell {
    std::string_view entry;
    std::string_view name;
    int ranks;
    std::string_view step_time_source;
    Demand (*full_scale_demand)(int ranks);
    std::unique_ptr<Workload> (*set_up)(const WorkloadContext&);
    int least_ranks = 1;
    std::span<const Variable> environment{}; ///< What the nightly's recipe sets.
    std::string_view note{};                 ///< A sentence for every report of this cell.

    std::string id() const { return std::string(entry).append("::").append(name); }
};

std::span<const Cell> all_cells();

/// By `entry::cell`, or by the name of an entry that has one cell. Null if there is none.
const Cell* find_cell(std::string_view name);

} // namespace nightjar::runner
