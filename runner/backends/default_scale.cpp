#include "runner/backends/default_scale.h"

#include <fmt/core.h>

#include <algorithm>

namespace nightjar::runner {
namespace {

double estimated_seconds(const Demand& demand, const Resources& resources) {
    // Modest hardware, in operations or bytes a second.
    constexpr double core_rate = 15e9;
    constexpr double gpu_rate = 5e12;
    constexpr double link_rate = 1e9;
    constexpr double shared_gpu_link_rate = 1e8; // Sockets, between processes that take turns on the GPU.
    constexpr double most_useful_cores = 4;      // Only the matrix products use more than one.

    const double sharers = resources.placement.most_on_one_device;
    const double rate =
        resources.gpu ? gpu_rate / sharers : core_rate * std::min(most_useful_cores, resources.cores / sharers);
    const double exchanged_bytes = resources.ranks > 1 ? demand.exchanged_bytes : 0;
    return demand.operations / rate +
           exchanged_bytes / (resources.gpu && sharers > 1 ? shared_gpu_link_rate : link_rate);
}

} // namespace

std::string why_full_scale_does_not_fit(const Demand& demand, const Resources& resources) {
    constexpr double patience_sec = 60;
    const std::size_t needed_bytes = demand.memory_bytes * resources.placement.most_on_one_device;
    if (needed_bytes > resources.free_bytes) {
        return fmt::format("The small scale ran, because the full one needs {:.2f} GiB and {:.2f} GiB are free.",
                           static_cast<double>(needed_bytes) * 0x1p-30,
                           static_cast<double>(resources.free_bytes) * 0x1p-30);
    }
    constexpr std::size_t gpu_libraries_bytes = std::size_t{512} << 20U; // The driver, the BLAS and the collectives.
    const std::size_t host_bytes =
        (demand.host_bytes.value_or(demand.memory_bytes) + gpu_libraries_bytes) * resources.placement.ranks_on_host;
    if (resources.gpu && host_bytes > resources.free_host_bytes) {
        return fmt::format(
            "The small scale ran, because the full one needs {:.2f} GiB of the host's memory and {:.2f} GiB are free.",
            static_cast<double>(host_bytes) * 0x1p-30, static_cast<double>(resources.free_host_bytes) * 0x1p-30);
    }
    if (const double seconds = estimated_seconds(demand, resources); seconds > patience_sec) {
        return fmt::format("The small scale ran, because the full one would take an estimated {:.0f} s here; --scale "
                           "full runs it anyway.",
                           seconds);
    }
    return {};
}

} // namespace nightjar::runner
