#pragma once

#include "runner/backends/buffer.h"
#include "runner/ranks/world.h"

namespace nightjar::runner {

/// The library's all-gather, for values of any type: it only copies bytes.
class Gather {
public:
    Gather(Device& device, const World& world, Collectives& collectives)
        : m_device(device), m_collectives(collectives), m_ranks(static_cast<std::size_t>(world.size())) {}

    /// The values of all ranks, in order of rank. All must call it, with as many values.
    template <typename T>
    Buffer<T> operator()(const Buffer<T>& shard) {
        static_assert(sizeof(T) % sizeof(Bf16) == 0);
        Buffer<T> whole(m_device, shard.span().size() * m_ranks);
        const std::size_t length = shard.span().size_bytes() / sizeof(Bf16);
        m_collectives.all_gather({reinterpret_cast<Bf16*>(whole.data()), length * m_ranks},
                                 {reinterpret_cast<const Bf16*>(shard.data()), length});
        return whole;
    }

    std::size_t ranks() const { return m_ranks; }

private:
    Device& m_device;
    Collectives& m_collectives;
    std::size_t m_ranks;
};

/// The ranks `first`, `first + stride`, and so on.
struct RankGroup {
    std::size_t size;
    std::size_t first = 0;
    std::size_t stride = 1;
};

/// Sums over a group of ranks as (x0 + x1) + (x2 + x3), rounding each sum to BF16. The library at most carries the
/// terms, so none of its settings can change a bit.
class FixedTree {
public:
    /// Throws unless the group has 1, 2, 4 or 8 of the world's ranks.
    FixedTree(Device& device, Gather& gather, RankGroup group);

    // All ranks of the world call these together, each for its own group.
    void all_reduce(Buffer<Bf16>& values);
    /// Share number `member` of the sum, cut into as many as the group has ranks.
    Buffer<Bf16> reduce_scatter(const Buffer<Bf16>& values, std::size_t member);
    /// The group's values, in order of rank.
    Buffer<Bf16> all_gather(const Buffer<Bf16>& values);

private:
    /// Fills `out` with the sums of the elements from `start` on.
    void sum_into(std::span<Bf16> out, const Buffer<Bf16>& values, std::size_t start);

    Device& m_device;
    Gather& m_gather;
    RankGroup m_group;
};

} // namespace nightjar::runner
