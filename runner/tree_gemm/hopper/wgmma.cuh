#pragma once

// A warpgroup's asynchronous product of 64 lines of A with some lines of B, both in shared memory.

#include "runner/tree_gemm/hopper/stage_ring.cuh"

namespace nightjar::runner::hopper {

inline constexpr int warp_threads = 32;
inline constexpr int warpgroup_warps = 4;
inline constexpr int warpgroup_threads = warpgroup_warps * warp_threads;
inline constexpr int mma_rows = 64;
inline constexpr int mma_depth = 16;

/// The descriptor of a swizzled tile whose lines run along K, from the k at `address`.
__device__ inline std::uint64_t describe_tile(std::uint32_t address) {
    constexpr std::uint64_t swizzle_of_128_bytes = std::uint64_t{1} << 62U;
    constexpr std::uint64_t between_eight_lines = std::uint64_t{swizzle_bytes / 16} << 32U;
    return swizzle_of_128_bytes | between_eight_lines | ((address & 0x3FFFFU) / 16);
}

// The instruction names each of its registers.
#define NIGHTJAR_NAMES_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define NIGHTJAR_NAMES_64                                                                                              \
    NIGHTJAR_NAMES_16 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"               \
                      ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47"               \
                      ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define NIGHTJAR_SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define NIGHTJAR_SUMS_16(i) NIGHTJAR_SUMS_4(i), NIGHTJAR_SUMS_4(i + 4), NIGHTJAR_SUMS_4(i + 8), NIGHTJAR_SUMS_4(i + 12)
#define NIGHTJAR_WGMMA(shape, names, inputs, ...)                                                                      \
    asm volatile("wgmma.mma_async.sync.aligned." shape ".f32.bf16.bf16 {" names "}, " inputs ", 1, 1, 0, 0;"           \
                 : __VA_ARGS__                                                                                         \
                 : "l"(a), "l"(b), "n"(int{Accumulate}))

/// Starts sums (+)= A B over `mma_depth` of K. A thread holds `Count` sums of a tile twice as many columns wide.
template <bool Accumulate, int Count>
__device__ void start_mma(float (&sums)[Count], std::uint64_t a, std::uint64_t b) {
    static_assert(Count == 16 || Count == 64);
    if constexpr (Count == 16)
        NIGHTJAR_WGMMA("m64n32k16", NIGHTJAR_NAMES_16, "%16, %17, %18", NIGHTJAR_SUMS_16(0));
    else
        NIGHTJAR_WGMMA("m64n128k16", NIGHTJAR_NAMES_64, "%64, %65, %66", NIGHTJAR_SUMS_16(0), NIGHTJAR_SUMS_16(16),
                       NIGHTJAR_SUMS_16(32), NIGHTJAR_SUMS_16(48));
}

/// Starts one batch of products over `Depth` of K, from the lines at the addresses `a` and `b`.
template <bool Accumulate, int Depth, int Count>
__device__ void start_batch(float (&sums)[Count], std::uint32_t a, std::uint32_t b) {
    constexpr int descriptor_step = 2 * mma_depth / 16;
    const std::uint64_t a_tile = describe_tile(a);
    const std::uint64_t b_tile = describe_tile(b);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    start_mma<Accumulate>(sums, a_tile, b_tile);
#pragma unroll
    for (int step = 1; step < Depth / mma_depth; ++step)
        start_mma<true>(sums, a_tile + step * descriptor_step, b_tile + step * descriptor_step);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

__device__ inline void finish_all_but_last_batch() {
    asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

template <int Count>
__device__ void finish_batches(float (&sums)[Count]) {
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
    for (int i = 0; i < Count; ++i) // Keeps the compiler from reading a sum before the wait.
        asm volatile("" : "+f"(sums[i])::"memory");
}

} // namespace nightjar::runner::hopper
