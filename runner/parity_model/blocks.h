#pragma once

#include "runner/backends/fixed_tree.h"
#include "runner/parity_model/shard.h"

// What one rank computes of each block, before any sum across ranks.

namespace nightjar::runner::parity {

/// The rank's terms of a block's output and of its input's gradient, both [tokens, hidden].
struct Partials {
    Buffer<Bf16> forward;
    Buffer<Bf16> input_gradient;
};

/// For `Shard::ids`.
inline constexpr std::string_view embedded_ids = "embed_tokens.ids";

Buffer<Bf16> embedding_partial(const Shard& shard);
/// Of the rank's own rows, so there is nothing to sum.
Buffer<Bf16> embedding_weight_gradient(const Shard& shard);

Partials delta_net_partials(const Shard& shard);
Partials attention_partials(const Shard& shard);
/// The first columns of a fresh input, through the rank's columns of attention's last projection.
Buffer<Bf16> output_projection_partial(const Shard& shard);
Partials experts_partials(const Shard& shard);

/// For `Shard::ids`.
inline constexpr std::string_view target_ids = "lm_head.targets";

/// [tokens, that part of the vocabulary]
Buffer<Bf16> head_logits(const Shard& shard, Part part);
/// [tokens, vocabulary], from every rank's part.
Buffer<Bf16> gather_logits(const Shard& shard, Gather& gather, const Buffer<Bf16>& own);
/// Whether the unsharded product has the same values.
bool matches_unsharded_head(const Shard& shard, const Buffer<Bf16>& gathered);

/// Each is one value a token, the same on every rank.
struct LogProbabilities {
    Buffer<float> selected;
    Buffer<float> lse;
    Buffer<float> entropy;       ///< Summed over each shard, so its last bits depend on the number of shards.
    Buffer<float> tiled_entropy; ///< Summed over each tile, so they do not.
};

/// From the rank's part of the logits. All ranks call it together.
LogProbabilities sharded_log_probabilities(const Shard& shard, Gather& gather, const Buffer<Bf16>& own);
LogProbabilities unsharded_log_probabilities(const Shard& shard, const Buffer<Bf16>& logits);
/// Of the rank's part of the logits, for a seeded gradient of `selected`.
Buffer<Bf16> logit_gradient(const Shard& shard, const Buffer<Bf16>& own, const Buffer<float>& lse);

} // namespace nightjar::runner::parity
