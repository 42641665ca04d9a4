#pragma once

#include "runner/ranks/world.h"
#include "runner/workloads/demand.h"

namespace nightjar::runner {

struct Resources {
    bool gpu = false;
    std::size_t free_bytes = 0; ///< Of the device, for all ranks that share it.
    int cores = 1;
    int ranks = 1;
    Placement placement{};
};

/// A sentence, or nothing if the full scale fits the memory and about a minute. The time is estimated from fixed rates
/// and not measured, so that two runs that are to be compared choose alike.
std::string why_full_scale_does_not_fit(const Demand& demand, const Resources& resources);

} // namespace nightjar::runner
