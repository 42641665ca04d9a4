#pragma once

#include "runner/ranks/world.h"

#include <cstddef>
#include <optional>

namespace nightjar::runner {

/// What a cell at full scale asks of one rank, for its warm-up and one trial.
struct Demand {
    std::size_t memory_bytes = 0;
    double operations = 0;      ///< Floating-point ones.
    double exchanged_bytes = 0; ///< The whole buffers of all collectives.
    /// What a rank on a GPU holds on its host as well: drawn inputs and the CPU's reference. Unset: as on the device.
    std::optional<std::size_t> host_bytes{};
};

struct Resources {
    bool gpu = false;
    std::size_t free_bytes = 0;      ///< Of the device, for all ranks that share it.
    std::size_t free_host_bytes = 0; ///< For all ranks of the host. Only a GPU has it apart from the device's.
    int cores = 1;
    int ranks = 1;
    Placement placement{};
};

/// A sentence, or nothing if the full scale fits the memory and about a minute. The time is estimated from fixed rates
/// and not measured, so that two runs that are to be compared choose alike.
std::string why_full_scale_does_not_fit(const Demand& demand, const Resources& resources);

} // namespace nightjar::runner
