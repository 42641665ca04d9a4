#pragma once

#include "runner/backends/device.h"
#include "runner/nn/transformer_weights.h"
#include "runner/protocol/messages.h"

#include <cstdint>
#include <span>
#include <vector>

namespace nightjar::runner {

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

Check check_same_as_first_trial(std::int64_t checksum, std::int64_t first_checksum);

/// Holds only for the full recipe with the nightly's seed.
Check check_decoded_tokens(std::span<const std::int32_t> decoded);

/// Recomputes on `reference` the whole decode pass, and the prefill's last sequence. One sequence keeps it cheap and
/// still covers attention at every length; the last one is where a wrong batch stride shows.
Check check_against_reference(Device& reference, const TransformerWeights& weights, const PassSnapshot& prefill,
                              const PassSnapshot& decode);

} // namespace nightjar::runner
