#pragma once

// The operations that only training needs. Besides the two kinds in kernels.cuh there are "column" kernels, which run
// on one block for each `tile_columns` columns.

#include "runner/backends/gpu/kernels.cuh"

namespace nightjar::runner::kernels {

inline constexpr unsigned tile_columns = 16;
inline constexpr unsigned tile_rows = block_size / tile_columns;

__device__ inline std::size_t own_column() {
    return std::size_t{blockIdx.x} * tile_columns + threadIdx.x % tile_columns;
}

/// Stores the sum of `term(row)` over all rows in this thread's column of `out`, adding in a fixed order.
template <typename Term>
__device__ void store_column_sum(Bf16* out, std::size_t rows, std::size_t width, Term term) {
    __shared__ float partial[block_size];
    const bool inside = own_column() < width;
    float total = 0;
    for (std::size_t row = threadIdx.x / tile_columns; inside && row < rows; row += tile_rows)
        total += term(row);
    partial[threadIdx.x] = total;
    __syncthreads();
    if (inside && threadIdx.x < tile_columns) {
        for (unsigned i = 1; i < tile_rows; ++i)
            total += partial[i * tile_columns + threadIdx.x];
        out[own_column()] = narrow(total);
    }
}

__global__ void fill_elements(Bf16* values, Bf16 value, std::size_t count) {
    for (std::size_t i = first_element(); i < count; i += element_step())
        values[i] = value;
}

__global__ void scale_elements(Bf16* values, float factor, std::size_t count) {
    for (std::size_t i = first_element(); i < count; i += element_step())
        values[i] = narrow(widen(values[i]) * factor);
}

__global__ void repeat_rows(Bf16* out, const Bf16* row, std::size_t width) {
    for (std::size_t i = threadIdx.x; i < width; i += block_size)
        out[blockIdx.x * width + i] = row[i];
}

__global__ void sum_columns(Bf16* out, const Bf16* in, std::size_t rows, std::size_t width) {
    store_column_sum(out, rows, width, [=](std::size_t row) { return widen(in[row * width + own_column()]); });
}

__global__ void gelu_elements(Bf16* out, const Bf16* in, std::size_t count) {
    for (std::size_t i = first_element(); i < count; i += element_step())
        out[i] = formulas::gelu(in[i]);
}

__global__ void gelu_backward_elements(Bf16* gradient, const Bf16* in, std::size_t count) {
    for (std::size_t i = first_element(); i < count; i += element_step())
        gradient[i] = formulas::gelu_gradient(gradient[i], in[i]);
}

__global__ void swiglu_backward_elements(Bf16* gate, Bf16* up, const Bf16* out_gradient, std::size_t count) {
    for (std::size_t i = first_element(); i < count; i += element_step())
        formulas::swiglu_gradients(gate[i], up[i], out_gradient[i]);
}

/// Leaves each row's moments for `norm_gain_columns`.
__global__ void norm_backward_rows(Bf16* in_gradient, RowMoments* moments, const Bf16* out_gradient, const Bf16* in,
                                   const Bf16* gain, std::size_t width) {
    const std::size_t start = blockIdx.x * width;
    const RowMoments row = moments_of(in + start, width);
    const auto normed = [=](std::size_t i) { return (widen(in[start + i]) - row.mean) * row.inverse_deviation; };
    const auto own = [=](std::size_t i) { return widen(out_gradient[start + i]) * widen(gain[i]); };
    float along_ones = 0;
    float along_normed = 0;
    for (std::size_t i = threadIdx.x; i < width; i += block_size) {
        along_ones += own(i);
        along_normed += own(i) * normed(i);
    }
    along_ones = sum_block(along_ones);
    along_normed = sum_block(along_normed);
    for (std::size_t i = threadIdx.x; i < width; i += block_size) {
        const float shared = (along_ones + normed(i) * along_normed) / static_cast<float>(width);
        in_gradient[start + i] =
            narrow(widen(in_gradient[start + i]) + round_to_bf16(row.inverse_deviation * (own(i) - shared)));
    }
    if (threadIdx.x == 0)
        moments[blockIdx.x] = row;
}

__global__ void norm_gain_columns(Bf16* gain_gradient, const RowMoments* moments, const Bf16* out_gradient,
                                  const Bf16* in, std::size_t rows, std::size_t width) {
    store_column_sum(gain_gradient, rows, width, [=](std::size_t row) {
        const std::size_t i = row * width + own_column();
        return widen(out_gradient[i]) * ((widen(in[i]) - moments[row].mean) * moments[row].inverse_deviation);
    });
}

__global__ void softmax_backward_rows(Bf16* gradient, const Bf16* weights, std::size_t width, float scale) {
    const std::size_t start = blockIdx.x * width;
    float expected = 0;
    for (std::size_t i = start + threadIdx.x; i < start + width; i += block_size)
        expected += widen(gradient[i]) * widen(weights[i]);
    expected = sum_block(expected);
    for (std::size_t i = start + threadIdx.x; i < start + width; i += block_size)
        gradient[i] = narrow(round_to_bf16(widen(weights[i]) * (widen(gradient[i]) - expected)) * scale);
}

__global__ void cross_entropy_rows(float* losses, Bf16* gradient, const Bf16* logits, const std::int32_t* targets,
                                   std::size_t width) {
    const Bf16* row = logits + blockIdx.x * width;
    const auto target = static_cast<std::size_t>(targets[blockIdx.x]);
    float largest = -INFINITY;
    for (std::size_t i = threadIdx.x; i < width; i += block_size)
        largest = fmaxf(largest, widen(row[i]));
    largest = reduce_block(largest, [](float a, float b) { return fmaxf(a, b); });
    float total = 0;
    for (std::size_t i = threadIdx.x; i < width; i += block_size)
        total += expf(widen(row[i]) - largest);
    total = sum_block(total);
    for (std::size_t i = threadIdx.x; i < width; i += block_size) {
        const float weight = expf(widen(row[i]) - largest) / total;
        gradient[blockIdx.x * width + i] = narrow((weight - (i == target ? 1.0F : 0.0F)) / gridDim.x);
    }
    if (threadIdx.x == 0)
        losses[blockIdx.x] = largest - widen(row[target]) + logf(total);
}

/// The first row of each token adds up all rows of that token in order, so no atomics are needed.
__global__ void embed_backward_rows(Bf16* table_gradient, const Bf16* out_gradient, const std::int32_t* tokens,
                                    std::size_t width) {
    const std::int32_t token = tokens[blockIdx.x];
    unsigned first = blockIdx.x;
    unsigned last = blockIdx.x;
    for (unsigned row = threadIdx.x; row < gridDim.x; row += block_size) {
        if (tokens[row] == token) {
            first = row < first ? row : first;
            last = row > last ? row : last;
        }
    }
    first = reduce_block(first, [](unsigned a, unsigned b) { return a < b ? a : b; });
    last = reduce_block(last, [](unsigned a, unsigned b) { return a > b ? a : b; });
    if (first != blockIdx.x)
        return;
    for (std::size_t i = threadIdx.x; i < width; i += block_size) {
        float total = 0;
        for (unsigned row = first; row <= last; ++row) {
            if (tokens[row] == token)
                total += widen(out_gradient[row * width + i]);
        }
        Bf16& sum = table_gradient[token * width + i];
        sum = narrow(widen(sum) + round_to_bf16(total));
    }
}

__global__ void adamw_elements(Bf16* weights, Bf16* means, Bf16* squares, const Bf16* gradients, AdamStep step,
                               std::size_t count) {
    for (std::size_t i = first_element(); i < count; i += element_step())
        formulas::adamw(weights[i], means[i], squares[i], gradients[i], step);
}

} // namespace nightjar::runner::kernels
