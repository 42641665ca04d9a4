#pragma once

#include "runner/tensors/matrix_view.h"

namespace nightjar::runner {

/// What products are added up in. Tensor cores keep FP32 but may truncate; the others round to nearest.
enum class Accumulator { fp32, tensor_core, bf16, fp16 };

constexpr auto names_of(Accumulator) {
    return std::to_array<std::string_view>({"fp32", "tensor-core", "bf16", "fp16"});
}

/// What a kernel promises about its sums. The order is left open, and the result is rounded to nearest at the end.
struct Arithmetic {
    Accumulator accumulator = Accumulator::fp32;
    /// The most products that one accumulator takes; 0 for all K.
    std::size_t leaf_width = 0;
    /// The most roundings to BF16 between a product and the output, if partial sums are kept in BF16.
    int bf16_levels = 0;

    /// Leaves of at most `leaf_width` products, rounded to BF16 and merged by a balanced tree of BF16 sums.
    static Arithmetic tree(Accumulator accumulator, std::size_t k, std::size_t leaf_width);
    /// Up to `count` slices of K, each rounded to BF16 and added in BF16 in any order.
    static Arithmetic bf16_slices(Accumulator accumulator, int count);
};

/// What both outputs claim to be: `scale` x (`lhs` [M, K] x `rhs` [K, N]). For weights stored [N, K], give
/// `view.transposed()`. Quantised weights are given decoded (code x group scale), without their global scale.
struct DeclaredProduct {
    MatrixView lhs;
    MatrixView rhs;
    /// Applied in FP32, to the sum or to each slice.
    double scale = 1;
    Arithmetic first_arithmetic{};
    Arithmetic second_arithmetic = first_arithmetic;
    /// A phrase for the counterexample, such as "normal inputs, seed 7".
    std::string_view inputs = "the given inputs";
    /// Multiply-adds that the oracle may spend: this many take about a second on one core. A larger product is
    /// judged on the rows that differ most and a sample of the rest, and the diagnosis says so.
    std::size_t oracle_budget = std::size_t{1} << 32U;
};

} // namespace nightjar::runner
