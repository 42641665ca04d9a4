#pragma once

// The operations of backends/device.h. Every kernel runs in blocks of `block_size` threads: "element" kernels on any
// number of blocks, "row" kernels on one block for each row.

#include "runner/backends/device.h"
#include "runner/backends/operations/random.h"
#include "runner/base/vendor.cuh"

#include <cmath>

namespace nightjar::runner::kernels {

inline constexpr unsigned block_size = 256;

__device__ inline std::size_t first_element() {
    return std::size_t{blockIdx.x} * block_size + threadIdx.x;
}

__device__ inline std::size_t element_step() {
    return std::size_t{gridDim.x} * block_size;
}

/// Gives every thread the combination of all threads' values. A fixed tree in shared memory gives the same bits each
/// time, and does not depend on the warp's width, which is 32 or 64.
template <typename T, typename Combine>
__device__ T reduce_block(T value, Combine combine) {
    __shared__ T partial[block_size];
    partial[threadIdx.x] = value;
    __syncthreads();
    for (unsigned half = block_size / 2; half > 0; half /= 2) {
        if (threadIdx.x < half)
            partial[threadIdx.x] = combine(partial[threadIdx.x], partial[threadIdx.x + half]);
        __syncthreads();
    }
    const T result = partial[0];
    __syncthreads(); // The next call writes to the same array.
    return result;
}

template <typename T>
__device__ T sum_block(T value) {
    return reduce_block(value, [](T a, T b) { return a + b; });
}

__global__ void add_scalar_elements(float* values, float addend, std::size_t count) {
    for (std::size_t i = first_element(); i < count; i += element_step())
        values[i] += addend;
}

__global__ void sum_row(float* total, const float* values, std::size_t width) {
    float partial = 0;
    for (std::size_t i = threadIdx.x; i < width; i += block_size)
        partial += values[i];
    partial = sum_block(partial);
    if (threadIdx.x == 0)
        *total = partial;
}

__global__ void embed_rows(Bf16* out, const Bf16* table, const std::int32_t* tokens, std::size_t width) {
    const Bf16* source = table + tokens[blockIdx.x] * width;
    for (std::size_t i = threadIdx.x; i < width; i += block_size)
        out[blockIdx.x * width + i] = source[i];
}

__device__ inline RowMoments moments_of(const Bf16* row, std::size_t width) {
    float total = 0;
    for (std::size_t i = threadIdx.x; i < width; i += block_size)
        total += widen(row[i]);
    const float mean = sum_block(total) / static_cast<float>(width);
    float squares = 0;
    for (std::size_t i = threadIdx.x; i < width; i += block_size)
        squares += (widen(row[i]) - mean) * (widen(row[i]) - mean);
    return {mean, 1 / sqrtf(sum_block(squares) / static_cast<float>(width) + layer_norm_epsilon)};
}

__global__ void layer_norm_rows(Bf16* out, const Bf16* in, const Bf16* gain, const Bf16* bias, std::size_t width) {
    const Bf16* row = in + blockIdx.x * width;
    const auto [mean, scale] = moments_of(row, width);
    for (std::size_t i = threadIdx.x; i < width; i += block_size)
        out[blockIdx.x * width + i] = narrow((widen(row[i]) - mean) * scale * widen(gain[i]) + widen(bias[i]));
}

__global__ void causal_softmax_rows(Bf16* scores, std::size_t width, float scale) {
    Bf16* row = scores + blockIdx.x * width;
    const std::size_t visible = blockIdx.x % width + 1;
    const auto scaled = [=](std::size_t i) { return round_to_bf16(widen(row[i]) * scale); };
    float largest = -INFINITY;
    for (std::size_t i = threadIdx.x; i < visible; i += block_size)
        largest = fmaxf(largest, scaled(i));
    largest = reduce_block(largest, [](float a, float b) { return fmaxf(a, b); });
    float total = 0;
    for (std::size_t i = threadIdx.x; i < visible; i += block_size)
        total += expf(scaled(i) - largest);
    total = sum_block(total);
    for (std::size_t i = threadIdx.x; i < width; i += block_size)
        row[i] = narrow(i < visible ? expf(scaled(i) - largest) / total : 0);
}

__global__ void add_elements(Bf16* values, const Bf16* addend, std::size_t count) {
    for (std::size_t i = first_element(); i < count; i += element_step())
        values[i] = narrow(widen(values[i]) + widen(addend[i]));
}

__global__ void swiglu_elements(Bf16* gate, const Bf16* up, std::size_t count) {
    for (std::size_t i = first_element(); i < count; i += element_step()) {
        const float x = widen(gate[i]);
        gate[i] = narrow(round_to_bf16(x / (1 + expf(-x))) * widen(up[i]));
    }
}

struct Candidate {
    float value;
    std::int32_t index;
};

__global__ void argmax_rows(std::int32_t* out, const Bf16* rows, std::size_t width) {
    const auto better = [](Candidate a, Candidate b) {
        return b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a;
    };
    Candidate best{-INFINITY, 0};
    for (std::size_t i = threadIdx.x; i < width; i += block_size)
        best = better(best, {widen(rows[blockIdx.x * width + i]), static_cast<std::int32_t>(i)});
    best = reduce_block(best, better);
    if (threadIdx.x == 0)
        out[blockIdx.x] = best.index;
}

/// Integer sums do not depend on their order, so these atomics are safe. Unsigned ones wrap to the right signed sum.
__global__ void scan_elements(TensorScan* totals, const Bf16* values, std::size_t count) {
    using Word = unsigned long long;
    Word checksum = 0;
    Word non_finite = 0;
    Word hash = 0;
    // Loads of 16 bytes are needed to reach the memory's bandwidth, and need that alignment.
    constexpr std::size_t pack_size = 2 * operations::hashed_word_size;
    struct alignas(16) Pack {
        Bf16 values[pack_size];
    };
    const std::size_t packs = reinterpret_cast<std::uintptr_t>(values) % sizeof(Pack) == 0 ? count / pack_size : 0;
    constexpr std::size_t word_size = operations::hashed_word_size;
    const auto take_word = [&](const Bf16* first, std::size_t length, std::size_t index) {
        for (std::size_t i = 0; i < word_size && i < length; ++i) {
            checksum += static_cast<Word>(static_cast<std::int16_t>(first[i].bits));
            non_finite += is_finite(first[i]) ? 0 : 1;
        }
        hash += operations::hash_word(first, length, index);
    };
    for (std::size_t i = first_element(); i < packs; i += element_step()) {
        const Pack pack = reinterpret_cast<const Pack*>(values)[i];
        take_word(pack.values, word_size, 2 * i);
        take_word(pack.values + word_size, word_size, 2 * i + 1);
    }
    for (std::size_t i = 2 * packs + first_element(); i * word_size < count; i += element_step())
        take_word(values + i * word_size, count - i * word_size, i);
    checksum = sum_block(checksum);
    non_finite = sum_block(non_finite);
    hash = sum_block(hash);
    if (threadIdx.x == 0) {
        atomicAdd(reinterpret_cast<Word*>(&totals->checksum), checksum);
        atomicAdd(reinterpret_cast<Word*>(&totals->non_finite), non_finite);
        atomicAdd(reinterpret_cast<Word*>(&totals->hash), hash);
    }
}

} // namespace nightjar::runner::kernels
