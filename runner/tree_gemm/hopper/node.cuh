#pragma once

#include "runner/tree_gemm/hopper/wgmma.cuh"
#include "runner/tree_gemm/tree_gemm.h"

namespace nightjar::runner::hopper {

/// A thread's share of one tree node of a warpgroup's tile, as pairs of neighbouring BF16 values.
///
/// The layout is wgmma's. A warp has 16 rows, and four neighbouring threads, a quad, share two rows 8 apart. Pairs
/// 2i and 2i + 1 lie in the upper and the lower of these, and the quad's four make up columns 8i to 8i + 7.
template <int Columns>
struct alignas(16) Node {
    static constexpr int size = Columns / 4;
    std::uint32_t pairs[size];

    __device__ static Node rounded(const float (&sums)[2 * size]) {
        Node node;
#pragma unroll
        for (int i = 0; i < size; ++i)
            asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(node.pairs[i]) : "f"(sums[2 * i + 1]), "f"(sums[2 * i]));
        return node;
    }

    __device__ void add(const Node& other) {
#pragma unroll
        for (int i = 0; i < size; ++i)
            asm("add.rn.bf16x2 %0, %0, %1;" : "+r"(pairs[i]) : "r"(other.pairs[i]));
    }
};

/// Thread t of a quad ends with what was word t of each of the four.
__device__ inline void transpose_in_quad(std::uint32_t (&words)[4]) {
#pragma unroll
    for (unsigned distance = 1; distance <= 2; distance *= 2) {
        const bool upper = (threadIdx.x & distance) != 0;
#pragma unroll
        for (unsigned low = 0; low < 4; ++low) {
            if ((low & distance) != 0)
                continue;
            std::uint32_t& first = words[low];
            std::uint32_t& second = words[low + distance];
            const std::uint32_t received = __shfl_xor_sync(~0U, upper ? first : second, distance);
            first = upper ? received : first;
            second = upper ? second : received;
        }
    }
}

/// For the last columns, and for rows that are not aligned.
__device__ inline void store_singly(Bf16* out, uint4 eight, int count) {
    const std::uint32_t words[] = {eight.x, eight.y, eight.z, eight.w};
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        if (i < count)
            out[i].bits = static_cast<std::uint16_t>(words[i / 2] >> (i % 2 * 16));
    }
}

/// Writes the part of a warpgroup's tile that lies within C, 16 bytes to a thread.
template <int Columns>
__device__ void store_node(const Node<Columns>& node, const TreeGemm& product, int first_row, int first_column) {
    const int thread = static_cast<int>(threadIdx.x) % warpgroup_threads;
    const int column = first_column + thread % 4 * 8;
#pragma unroll
    for (int lower = 0; lower < 2; ++lower) {
        const std::int64_t row = first_row + thread / warp_threads * 16 + lower * 8 + thread % warp_threads / 4;
        Bf16* out = product.c.data + row * product.c.row_stride + column;
        const int room = row < product.m ? product.n - column : 0;
        const bool aligned = reinterpret_cast<std::uintptr_t>(out) % sizeof(uint4) == 0;
#pragma unroll
        for (int offset = 0; offset < Columns; offset += 32) {
            const std::uint32_t* pairs = node.pairs + offset / 4 + lower;
            std::uint32_t words[] = {pairs[0], pairs[2], pairs[4], pairs[6]};
            transpose_in_quad(words);
            const uint4 eight{words[0], words[1], words[2], words[3]};
            if (aligned && offset + 8 <= room)
                *reinterpret_cast<uint4*>(out + offset) = eight;
            else if (offset < room)
                store_singly(out + offset, eight, room - offset);
        }
    }
}

} // namespace nightjar::runner::hopper
