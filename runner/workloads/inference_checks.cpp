#include "runner/workloads/inference_checks.h"

#include "runner/nn/transformer.h"
#include "runner/workloads/tensor_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace nightjar::runner {
namespace {

/// Unlike std::max, keeps a NaN once it has seen one.
void keep_worse(double& worst, double error) {
    if (std::isnan(error) || error > worst)
        worst = error;
}

} // namespace

LogitsAgreement::LogitsAgreement(int blocks)
    : m_row_bound(bf16_unit_roundoff * std::sqrt(2.0 * (4 * blocks + 2) / 3)) {}

void LogitsAgreement::compare_row(std::span<const Bf16> got, std::span<const Bf16> want) {
    if (got.size() != want.size())
        throw std::length_error("rows of logits differ in length");
    double want_squares = 0;
    for (const Bf16 value : want)
        want_squares += double{widen(value)} * widen(value);
    const double sigma = m_row_bound * std::sqrt(want_squares / static_cast<double>(want.size()));

    double error_squares = 0;
    for (std::size_t i = 0; i < want.size(); ++i) {
        const double expected = widen(want[i]);
        const double difference = std::abs(widen(got[i]) - expected);
        const bool close = difference <= 6 * sigma + 2 * bf16_unit_roundoff * std::abs(expected); // False for a NaN.
        m_outliers += close ? 0 : 1;
        error_squares += difference * difference;
        keep_worse(m_largest_difference, difference);
    }
    keep_worse(m_worst_row_error, std::sqrt(error_squares / want_squares));
    m_compared += want.size();
}

namespace {

/// Compares the sequences from `first_sequence` on. Sequences do not see each other, so the rest can be left out.
void compare_sequences(LogitsAgreement& agreement, Device& reference, const Transformer& model,
                       const TransformerShape& shape, const PassSnapshot& observed, int first_sequence) {
    std::vector<std::size_t> rows;
    std::vector<std::int32_t> tokens;
    for (std::size_t row = 0; row < observed.tokens.size(); ++row) {
        if (static_cast<int>(row) % observed.sequences >= first_sequence) {
            rows.push_back(row);
            tokens.push_back(observed.tokens[row]);
        }
    }
    const int length = static_cast<int>(observed.tokens.size()) / observed.sequences;
    Activations pass(reference, shape, observed.sequences - first_sequence, length);
    pass.tokens.upload(tokens);
    model.forward(pass);

    const std::vector<Bf16> expected = pass.logits.download();
    const std::size_t width = shape.vocabulary;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        agreement.compare_row(std::span(observed.logits).subspan(rows[i] * width, width),
                              std::span(expected).subspan(i * width, width));
    }
}

} // namespace

Check check_finite_logits(std::span<const TensorScan> scans) {
    std::int64_t count = 0;
    for (const TensorScan& scan : scans)
        count += scan.non_finite;
    return {.name = "finite logits",
            .passed = count == 0,
            .detail = fmt::format("The logits of {} forward passes hold {} NaN or infinite value{}.", scans.size(),
                                  count, count == 1 ? "" : "s"),
            .fault = Fault::non_finite};
}

Check check_repeat(std::span<const TensorScan> first, std::span<const TensorScan> repeat) {
    const auto [before, after] = std::ranges::mismatch(first, repeat, {}, &TensorScan::hash, &TensorScan::hash);
    Check check{.name = "repeatable", .passed = before == first.end(), .detail = {}, .fault = Fault::divergence};
    if (check.passed) {
        check.detail = fmt::format("Repeating the last step gave the same hash in all {} passes.", first.size());
    } else {
        const auto pass = before - first.begin();
        check.detail = fmt::format("Repeating the last step changed the logits of {} {}.",
                                   pass == 0 ? "the prefill" : fmt::format("decode pass {}", pass),
                                   describe_change(*before, *after));
    }
    return check;
}

Check check_same_as_first_trial(std::uint32_t hash, std::uint32_t first_hash) {
    return {.name = "same in every trial",
            .passed = hash == first_hash,
            .detail = fmt::format("The hash of the logits is {}; the first trial's was {}.", hash, first_hash),
            .fault = Fault::divergence};
}

Check check_decoded_tokens(std::span<const std::int32_t> decoded) {
    // The untrained model repeats its last input by a wide margin, so these do not depend on rounding.
    constexpr std::array<std::int32_t, 4> expected{18164, 25151, 19262, 31949};
    return {.name = "decoded tokens",
            .passed = std::ranges::equal(decoded, expected),
            .detail = fmt::format("The last step decoded {}; expected {}.", fmt::join(decoded, ", "),
                                  fmt::join(expected, ", ")),
            .fault = Fault::corruption};
}

Check check_against_reference(Device& reference, const TransformerWeights& weights, const PassSnapshot& prefill,
                              const PassSnapshot& decode) {
    const Transformer model(reference, weights);
    LogitsAgreement agreement(weights.shape.blocks);
    compare_sequences(agreement, reference, model, weights.shape, prefill, prefill.sequences - 1);
    compare_sequences(agreement, reference, model, weights.shape, decode, 0);
    return {.name = "agrees with the CPU",
            .passed = agreement.holds(),
            .detail = fmt::format("{} of {} logits differ from the CPU's by more than BF16 rounding explains (largest "
                                  "difference {:.3g}); the worst row is off by {:.2f}%, with {:.2f}% allowed.",
                                  agreement.outliers(), agreement.compared(), agreement.largest_difference(),
                                  100 * agreement.worst_row_error(), 100 * agreement.row_bound()),
            .fault = Fault::corruption};
}

} // namespace nightjar::runner
