#include "runner/kernel_checks/quantised/problem.h"

#include "runner/diff/diagnosis.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>

namespace nightjar::runner::quantised {
namespace {

/// Every value of a format of sign, exponent and mantissa with subnormals, by its code.
template <int ExponentBits, int MantissaBits>
auto minifloat_values() {
    constexpr int mantissas = 1 << MantissaBits;
    constexpr int positives = mantissas << ExponentBits;
    constexpr int bias = (1 << (ExponentBits - 1)) - 1;
    std::array<float, std::size_t{2} * positives> values{};
    for (int code = 0; code < positives; ++code) {
        const int exponent = code / mantissas;
        const float fraction = static_cast<float>(code % mantissas) / mantissas;
        values[code] = exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias);
        values[code + positives] = -values[code];
    }
    return values;
}

} // namespace

std::vector<float> decode_for_oracle(const Weights& weights) {
    const auto e2m1 = minifloat_values<2, 1>();
    auto e4m3 = minifloat_values<4, 3>();
    e4m3[0x7F] = e4m3[0xFF] = std::numeric_limits<float>::quiet_NaN();

    std::vector<float> decoded(weights.shape.size());
    for (std::size_t i = 0; i < decoded.size(); ++i) {
        const int pair = weights.codes[i / 2];
        decoded[i] = e2m1[i % 2 == 0 ? pair % 16 : pair / 16] * e4m3[weights.scales[i / 16]];
    }
    return decoded;
}

Problem::Problem(int rows, WeightShape shape, std::uint32_t seed)
    : m_rows(rows),
      m_seed(seed),
      m_activations(draw_activations(rows, shape.depth, seed)),
      m_weights(draw_weights(shape, seed)),
      m_exact_weights(draw_exact_weights(shape, seed)),
      m_decoded(decode_for_oracle(m_weights)),
      m_exact_decoded(decode_for_oracle(m_exact_weights)) {}

std::string Problem::shape_text() const {
    return fmt::format("M={}, K={}, N={}", m_rows, m_weights.shape.depth, m_weights.shape.columns);
}

OutputPair Problem::pair_of(const NamedValues& first, const NamedValues& second) const {
    const auto named = [&](const NamedValues& output) {
        return NamedOutput{output.name, view_of(output.values.data(), m_rows, m_weights.shape.columns)};
    };
    return {named(first), named(second)};
}

MatrixView Problem::as_rhs(const std::vector<float>& decoded) const {
    return view_of(decoded.data(), m_weights.shape.columns, m_weights.shape.depth).transposed();
}

Diagnosis Problem::compare(const NamedValues& first, const NamedValues& second) const {
    return diagnose(pair_of(first, second));
}

Diagnosis Problem::judge(const NamedValues& first, const NamedValues& second, Arithmetic declared,
                         const Rerun& rerun) const {
    const std::string inputs = fmt::format("random NVFP4 weights and activations in [-2, 2], seed {}", m_seed);
    const DeclaredProduct product{.lhs = view_of(m_activations.data(), m_rows, m_weights.shape.depth),
                                  .rhs = as_rhs(m_decoded),
                                  .scale = m_weights.global_scales.front(),
                                  .first_arithmetic = declared,
                                  .inputs = inputs};
    const ExactRerun exact{.run = [&](Side side, const std::vector<Bf16>& lhs,
                                      const std::vector<Bf16>&) { return rerun(side, lhs, m_exact_weights); },
                           .own_rhs = as_rhs(m_exact_decoded),
                           .scale = m_exact_weights.global_scales.front(),
                           .seed = m_seed};
    return diagnose(pair_of(first, second), product, exact);
}

Case accuracy_case(const Diagnosis& diagnosis, Side side) {
    const bool is_first = side == Side::first;
    const auto names_this_side = [&](std::optional<Suspect> suspect) {
        return suspect == Suspect::both || suspect == (is_first ? Suspect::first : Suspect::second);
    };
    Case result{.name = (is_first ? diagnosis.first : diagnosis.second) + " against FP64",
                .outcome = CaseOutcome::pass,
                .detail = "Every value is inside the oracle's error bound, and the exact-integer rerun is exact."};
    if (const auto error = is_first ? diagnosis.first_error : diagnosis.second_error)
        result.metrics["relative_error"] = *error;
    if (names_this_side(diagnosis.suspect) || names_this_side(diagnosis.doubted)) {
        result.outcome = names_this_side(diagnosis.suspect) ? CaseOutcome::fail : CaseOutcome::inconclusive;
        result.detail = diagnosis.reason;
        result.diagnosis_json = diagnosis_text(diagnosis);
    }
    return result;
}

} // namespace nightjar::runner::quantised
