#include "runner/diff/error_bound.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace nightjar::runner {
namespace {

Dtype storage_of(Accumulator accumulator) {
    if (accumulator == Accumulator::bf16)
        return Dtype::bf16;
    return accumulator == Accumulator::fp16 ? Dtype::fp16 : Dtype::fp32;
}

/// (1 + u)^n - 1: the relative error after n roundings. The usual gamma(n, u) is an upper estimate of it.
double compounded(double roundings, double roundoff) {
    return std::expm1(roundings * std::log1p(roundoff));
}

/// One relative error on top of another.
double followed_by(double first, double second) {
    return first + second + first * second;
}

double accumulation_error(Accumulator accumulator, double terms) {
    // A tensor core truncates every term when it aligns a group, of at least four, and then the group's sum.
    if (accumulator == Accumulator::tensor_core)
        return compounded(terms + std::ceil(terms / 4), 0x1p-23);
    const double roundoff = unit_roundoff(storage_of(accumulator));
    // Rounding to nearest errs by at most n u for any n, which matters once n u nears 1 (Jeannerod and Rump).
    return accumulator == Accumulator::fp32 ? compounded(terms, roundoff) : terms * roundoff;
}

} // namespace

bool is_power_of_two(double value) {
    int exponent = 0;
    return std::abs(std::frexp(value, &exponent)) == 0.5;
}

OperandFacts examine_operand(const MatrixView& operand) {
    OperandFacts facts;
    if (operand.size() == 0)
        return facts;
    const MatrixView stored = operand.column_stride == 1 ? operand : operand.transposed();
    constexpr std::uint32_t hidden_bit = 1U << 23U;
    constexpr int no_bit = 1000;
    int lowest_bit = no_bit;
    std::uint32_t used_bits = 0;
    double squares = 0;
    for (std::size_t row = 0; row < stored.rows; ++row) {
        for (std::size_t column = 0; column < stored.columns; ++column) {
            const float value = std::abs(stored.at(row, column));
            if (!std::isfinite(value)) {
                facts.all_finite = false;
                continue;
            }
            const auto bits = std::bit_cast<std::uint32_t>(value);
            const int bit = std::max(static_cast<int>(bits / hidden_bit), 1) + std::countr_zero(bits | hidden_bit);
            lowest_bit = std::min(lowest_bit, bits == 0 ? no_bit : bit);
            used_bits |= bits;
            facts.has_subnormals |= bits - 1 < hidden_bit - 1;
            facts.largest = std::max<double>(facts.largest, value);
            squares += static_cast<double>(value) * value;
        }
    }
    facts.root_mean_square = std::sqrt(squares / static_cast<double>(operand.size()));
    facts.unit = lowest_bit == no_bit ? 1 : std::ldexp(1.0, lowest_bit - 127 - 23);
    facts.fits_tf32 = (used_bits & 0x1FFFU) == 0;
    return facts;
}

double most_exact_units(const Arithmetic& arithmetic) {
    // Four bits under FP32's limit, since tensor cores drop low bits when they align terms.
    constexpr double with_margin = 0x1p20;
    const Dtype narrowest = arithmetic.bf16_levels > 0 ? Dtype::bf16 : storage_of(arithmetic.accumulator);
    return std::min(1 / unit_roundoff(narrowest), with_margin);
}

std::string describe_arithmetic(const Arithmetic& arithmetic) {
    const bool tensor_core = arithmetic.accumulator == Accumulator::tensor_core;
    std::string words =
        fmt::format("{} accumulation", tensor_core ? "tensor-core" : label_of(storage_of(arithmetic.accumulator)));
    words += arithmetic.leaf_width > 0 ? fmt::format(" in leaves of {}", arithmetic.leaf_width) : " in any order";
    if (arithmetic.bf16_levels > 0)
        words += fmt::format(" with up to {} BF16 rounding{}", arithmetic.bf16_levels,
                             arithmetic.bf16_levels == 1 ? "" : "s");
    return words;
}

ErrorBound::ErrorBound(const Arithmetic& arithmetic, std::size_t k, double scale, const OperandFacts& lhs,
                       const OperandFacts& rhs) {
    const Dtype storage = storage_of(arithmetic.accumulator);
    const bool truncates = arithmetic.accumulator == Accumulator::tensor_core;
    const auto all_terms = static_cast<double>(k);
    const auto terms = static_cast<double>(arithmetic.leaf_width > 0 ? std::min(arithmetic.leaf_width, k) : k);
    const double gain = std::abs(scale);

    // Tensor cores cut FP32 operands to TF32's ten bits.
    const int cut_operands = truncates ? int{!lhs.fits_tf32} + int{!rhs.fits_tf32} : 0;
    m_allows_tf32 = cut_operands > 0;
    // A BF16 sum may be rounded to FP32 first. A scale may be a reciprocal, and so rounded twice.
    const double fp32_roundings = arithmetic.bf16_levels + (is_power_of_two(scale) ? 0 : 2);
    double around = compounded(arithmetic.bf16_levels, bf16_unit_roundoff);
    around = followed_by(around, compounded(fp32_roundings, unit_roundoff(Dtype::fp32)));
    around = followed_by(around, compounded(cut_operands, 0x1p-10));
    // The oracle's own y and S are rounded too.
    const double oracle = compounded(all_terms + 4, 0x1p-53);
    const double relative = followed_by(followed_by(accumulation_error(arithmetic.accumulator, terms), around), oracle);
    m_relative = gain * (relative + oracle);
    m_width_in_terms = relative * all_terms;

    // Each product and sum may underflow: gradually in FP16, and otherwise flushed to zero, as inputs may be.
    const double tiny = smallest_normal(Dtype::fp32);
    const double underflow = storage == Dtype::fp16 ? spacing_at(Dtype::fp16, 0) : tiny;
    const double flushed_inputs = (lhs.has_subnormals ? rhs.largest : 0) + (rhs.has_subnormals ? lhs.largest : 0);
    m_absolute = (1 + relative) * all_terms * (gain * (2 * underflow + tiny * flushed_inputs) + tiny);

    const double roundoff = truncates ? 0x1p-23 : unit_roundoff(storage);
    m_plausible_relative = gain * followed_by(4 * std::sqrt(terms) * roundoff, around);
    m_drift = truncates ? gain * terms * roundoff : 0;

    m_safe_up_to =
        std::min(largest_finite(storage), largest_finite(Dtype::bf16)) / (1 + relative) / std::max(gain, 1.0);
    const double unit = lhs.unit * rhs.unit;
    const bool exact_steps = is_power_of_two(scale) && !m_allows_tf32 && flushed_inputs == 0 &&
                             std::min(unit, unit * gain) >= smallest_normal(storage);
    m_exact_up_to = exact_steps ? std::min(most_exact_units(arithmetic) * unit, m_safe_up_to) : -1;
}

double ErrorBound::plausible(double sum, double magnitude) const {
    // Truncation errs towards zero every time, so that its errors add up in proportion to the sum.
    return cannot_round(magnitude) ? 0 : m_plausible_relative * magnitude + m_drift * std::abs(sum) + m_absolute;
}

} // namespace nightjar::runner
