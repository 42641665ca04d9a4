#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace nightjar::runner {

class Workload;
struct WorkloadContext;

/// A cell of the nightly that the runner computes.
struct Cell {
    std::string_view entry;
    std::string_view name;
    int ranks;
    std::string_view step_time_source;
    std::size_t (*full_scale_bytes)();
    std::unique_ptr<Workload> (*set_up)(const WorkloadContext&);

    std::string id() const { return std::string(entry).append("::").append(name); }
};

std::span<const Cell> all_cells();

/// By `entry::cell`, or by the name of an entry that has one cell. Null if there is none.
const Cell* find_cell(std::string_view name);

} // namespace nightjar::runner
