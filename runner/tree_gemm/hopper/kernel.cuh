#pragma once

#include "runner/tree_gemm/hopper/tree_summer.cuh"

namespace nightjar::runner::hopper {

/// How a kernel cuts up the output. None of this but `Narrow`, which the leaf width decides, touches the arithmetic.
template <bool Narrow, int Rows, int Columns>
struct Tiling {
    static constexpr bool narrow = Narrow;
    static constexpr int rows = Rows;
    static constexpr int columns = Columns;
    /// Four levels of the large tile just fit the registers, and three hold a whole tree of wide leaves.
    static constexpr int register_levels = Narrow ? 4 : 3;
    static constexpr int summers = Rows / mma_rows;
    static constexpr int threads = (summers + 1) * warpgroup_threads;
};

struct Plan {
    CUtensorMap a;
    CUtensorMap b;
    TreeGemm product;
    LeafGroups groups;
    int a_box_lines; ///< Fewer than a tile's if M is small. The rest hold stale values, and their sums are dropped.
    int tiles_down;
    int tiles_across;
};

/// Calls `body(row, column)` with the corner of each tile of this block. Tiles are taken in bands, column by column,
/// so that those in work at one time share their operands through the L2 cache.
template <typename Tiling, typename Body>
__device__ __forceinline__ void for_each_tile(const Plan& plan, Body body) {
    constexpr int band_height = 2048 / Tiling::rows;
    const int band_size = band_height * plan.tiles_across;
    for (int tile = blockIdx.x; tile < plan.tiles_down * plan.tiles_across; tile += gridDim.x) {
        const int top = tile / band_size * band_height;
        const int height = min(band_height, plan.tiles_down - top);
        const int within = tile % band_size;
        body((top + within % height) * Tiling::rows, within / height * Tiling::columns);
    }
}

template <typename Tiling>
__device__ __forceinline__ void feed_ring(StageRing<Tiling> ring, const Plan& plan) {
    for_each_tile<Tiling>(plan, [&](int row, int column) {
        for (int k = 0; k < plan.product.k; k += stage_depth) {
            ring.wait_until_emptied();
            ring.filled().arrive_expecting(plan.a_box_lines * line_bytes + ring.b_bytes);
            copy_box(ring.b(), plan.b, k, column, ring.filled());
            copy_box(ring.a(), plan.a, k, row, ring.filled());
            ring.advance();
        }
    });
}

/// A block stays resident and owns each of its tiles for the whole of K. Its last warpgroup copies; the others sum.
template <typename Tiling>
__global__ void __launch_bounds__(Tiling::threads, 1) multiply_tiles(const __grid_constant__ Plan plan) {
    extern __shared__ std::uint8_t shared[];
    const StageRing<Tiling> ring(shared);
    if (threadIdx.x == 0) {
        StageRing<Tiling> stage = ring;
        for (int i = 0; i < ring.stages; ++i, stage.advance()) {
            stage.filled().initialise(1);
            stage.emptied().initialise(Tiling::summers * warpgroup_warps);
        }
        asm volatile("fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;" ::: "memory");
    }
    __syncthreads();

    // The shuffle shows the compiler that a warp agrees, so that the descriptors stay in uniform registers.
    const int warpgroup = __shfl_sync(~0U, static_cast<int>(threadIdx.x) / warpgroup_threads, 0);
    constexpr bool short_of_registers = Tiling::summers > 1;
    if (warpgroup == Tiling::summers) {
        if constexpr (short_of_registers)
            asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (threadIdx.x % warpgroup_threads == 0)
            feed_ring(ring, plan);
    } else {
        if constexpr (short_of_registers)
            asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        TreeSummer<Tiling> summer(ring, warpgroup, plan.product);
        for_each_tile<Tiling>(plan, [&](int row, int column) {
            store_node(summer.sum_tile(plan.groups), plan.product, row + warpgroup * mma_rows, column);
        });
    }
}

} // namespace nightjar::runner::hopper
