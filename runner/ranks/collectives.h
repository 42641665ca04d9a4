#pragma once

#include "runner/base/bf16.h"

#include <span>

namespace nightjar::runner {

/// Operations of all ranks on device memory, queued in order with the device's own. `whole` is one shard for each rank.
class Collectives {
public:
    virtual ~Collectives() = default;

    /// Every rank gets the sum over all.
    virtual void all_reduce(std::span<Bf16> values) = 0;
    virtual void all_gather(std::span<Bf16> whole, std::span<const Bf16> shard) = 0;
    /// Every rank gets its own part of the sum over all.
    virtual void reduce_scatter(std::span<Bf16> shard, std::span<const Bf16> whole) = 0;
};

} // namespace nightjar::runner
