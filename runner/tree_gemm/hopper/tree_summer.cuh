#pragma once

#include "runner/tree_gemm/hopper/node.cuh"
#include "runner/tree_gemm/leaf_groups.h"

namespace nightjar::runner::hopper {

/// A warpgroup that takes stages from the ring and sums the tree for its 64 rows of one tile after another.
template <typename Tiling>
class TreeSummer {
public:
    using TileNode = Node<Tiling::columns>;

    __device__ TreeSummer(StageRing<Tiling> ring, int warpgroup, const TreeGemm& product)
        : m_ring(ring),
          m_a_offset(warpgroup * mma_rows * line_bytes),
          m_k(product.k),
          m_leaf_width(product.leaf_width) {}

    /// Nodes within a group stay in registers. Those above are seldom touched, and wait in local memory.
    __device__ TileNode sum_tile(LeafGroups groups) {
        TileNode waiting[deepest_tree - Tiling::register_levels];
        m_next_k = 0;
        for (int group = 0;; ++group) {
            TileNode node = sum_subtree<Tiling::register_levels>(groups.size(group));
            int level = 0;
#pragma unroll 1
            for (; ((group >> level) & 1) != 0; ++level)
                node.add(waiting[level]);
            if (level == groups.depth)
                return node;
            waiting[level] = node;
        }
    }

private:
    using Sums = float[2 * TileNode::size];

    template <int Levels>
    __device__ __forceinline__ TileNode sum_subtree(int leaves) {
        if constexpr (Levels == 0) {
            Sums sums; // With an initialiser, nvcc may leave the array in memory.
#pragma unroll
            for (int i = 0; i < 2 * TileNode::size; ++i)
                sums[i] = 0;
            if constexpr (Tiling::narrow)
                sum_narrow_leaf(sums);
            else
                sum_wide_leaf(sums);
            return TileNode::rounded(sums);
        } else {
            const int left = max(leaves / 2, 1);
            TileNode node = sum_subtree<Levels - 1>(left);
            if (leaves > 1)
                node.add(sum_subtree<Levels - 1>(leaves - left));
            return node;
        }
    }

    /// Half a stage. While this warpgroup rounds and adds, the other one has the tensor cores.
    __device__ __forceinline__ void sum_narrow_leaf(Sums& sums) {
        const std::uint32_t offset = 2 * (m_next_k & narrow_leaf);
        if (offset == 0)
            m_ring.wait_until_filled();
        start_batch<false, narrow_leaf>(sums, m_ring.a() + m_a_offset + offset, m_ring.b() + offset);
        m_next_k += narrow_leaf;
        finish_batches(sums);
        if (offset != 0 || m_next_k >= m_k)
            release(leave_stage());
    }

    /// Whole stages, each started before the last has finished. With the first stage outside the loop, ptxas would
    /// run the batches one at a time.
    __device__ __forceinline__ void sum_wide_leaf(Sums& sums) {
        const int end = m_next_k + min(m_leaf_width, m_k - m_next_k);
        Barrier in_use{};
#pragma unroll 1
        for (bool first = true; first || m_next_k < end; first = false) {
            m_ring.wait_until_filled();
            start_batch<true, stage_depth>(sums, m_ring.a() + m_a_offset, m_ring.b());
            m_next_k += stage_depth;
            finish_all_but_last_batch();
            if (!first)
                release(in_use);
            in_use = leave_stage();
        }
        finish_batches(sums);
        release(in_use);
    }

    __device__ Barrier leave_stage() {
        const Barrier emptied = m_ring.emptied();
        m_ring.advance();
        return emptied;
    }

    /// Once for each warp.
    __device__ static void release(Barrier emptied) {
        if (threadIdx.x % warp_threads == 0)
            emptied.arrive();
    }

    StageRing<Tiling> m_ring;
    std::uint32_t m_a_offset;
    int m_k;
    int m_leaf_width;
    int m_next_k = 0;
};

} // namespace nightjar::runner::hopper
