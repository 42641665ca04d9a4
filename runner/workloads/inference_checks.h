#pragma once

#include "runner/backends/device.h"
#include "runner/base/bf16.h"
#include "runner/nn/transformer.h"
#include "runner/protocol/messages.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace nightjar::runner {

/// How far two BF16 evaluations of one transformer lie apart, against what rounding explains.
///
/// Both round at the same places, but they sum in other orders, and once a value has rounded the other way their later
/// errors are in effect independent. One rounding has a relative error of at most u = 2^-8, and of u / sqrt(3) or less
/// in the root mean square (RMS). Each block rounds the residual stream twice. Each of its two branches rounds about
/// nine times, but at initialisation is at most a third of the stream's size, and so weighs as one more rounding. With
/// the final norm and the logits that makes n = 4 * blocks + 2. Variances add, over these and over both evaluations:
///
///     sigma = u * sqrt(2 n / 3) * RMS of the row
///
/// A row's RMS error must stay within sigma, which catches a slightly wrong kernel. Each logit must stay within
/// 6 sigma plus one unit in its last place, which catches a single wrong element; a normal error passes 6 sigma twice
/// in 10^9. The bound is statistical, as a worst-case one would be wider than the logits themselves.
class LogitsAgreement {
public:
    explicit LogitsAgreement(int blocks);

    /// One position's logits over the vocabulary.
    void compare_row(std::span<const Bf16> got, std::span<const Bf16> want);

    bool holds() const { return m_compared > 0 && m_worst_row_error <= m_row_bound && m_outliers == 0; }

    std::size_t compared() const { return m_compared; }
    std::size_t outliers() const { return m_outliers; }
    double largest_difference() const { return m_largest_difference; }
    /// These two are shares of a row's RMS.
    double worst_row_error() const { return m_worst_row_error; }
    double row_bound() const { return m_row_bound; }

private:
    double m_row_bound;
    double m_worst_row_error = 0;
    double m_largest_difference = 0;
    std::size_t m_compared = 0;
    std::size_t m_outliers = 0;
};

/// A forward pass copied to the host, laid out [position, sequence, ...].
struct PassSnapshot {
    int sequences = 0;
    std::vector<std::int32_t> tokens;
    std::vector<Bf16> logits;
};

/// `scans` has one element for each forward pass.
Check check_finite_logits(std::span<const TensorScan> scans);

/// Both hold the same step's passes: the prefill, then the decodes.
Check check_repeat(std::span<const TensorScan> first, std::span<const TensorScan> repeat);

Check check_same_as_first_trial(std::uint32_t hash, std::uint32_t first_hash);

/// Holds only for the full recipe with the nightly's seed.
Check check_decoded_tokens(std::span<const std::int32_t> decoded);

/// Recomputes on `reference` the whole decode pass, and the prefill's last sequence. One sequence keeps it cheap and
/// still covers attention at every length; the last one is where a wrong batch stride shows.
Check check_against_reference(Device& reference, const TransformerWeights& weights, const PassSnapshot& prefill,
                              const PassSnapshot& decode);

} // namespace nightjar::runner
