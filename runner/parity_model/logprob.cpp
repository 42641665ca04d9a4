#include "runner/backends/operations/operation.h"
#include "runner/parity_model/blocks.h"

namespace nightjar::runner::parity {
namespace {

/// `collect` turns a buffer of this shard into that of all shards.
LogProbabilities log_probabilities(const Shard& shard, const Buffer<Bf16>& logits, operations::VocabularyShard owned,
                                   auto collect) {
    using namespace operations;
    Device& device = shard.device;
    const std::size_t tokens = shard.shape.tokens;
    const std::size_t shards = shard.shape.vocabulary / owned.size;
    const std::size_t own_tiles = vocabulary_tiles / shards;
    const auto cut_into = [&](std::size_t tiles) {
        return TiledLogits{logits.data(), tokens, tiles, owned.size / tiles};
    };
    const Buffer<std::int32_t> targets(device, shard.ids(target_ids));

    auto own_moments = shard.per_token<TileMoments>(own_tiles);
    auto own_targets = shard.per_token<float>(1);
    device.run({MeasureTiles{cut_into(own_tiles), own_moments.data()}});
    device.run({OwnTargetLogits{own_targets.data(), logits.data(), targets.data(), owned, tokens}});
    const Buffer<TileMoments> moments = collect(std::move(own_moments));
    const Buffer<float> target_logits = collect(std::move(own_targets));
    auto selected = shard.per_token<float>(1);
    auto lse = shard.per_token<float>(1);
    device.run({JoinTiles{{shards, tokens, own_tiles},
                          moments.data(),
                          target_logits.data(),
                          targets.data(),
                          owned.size,
                          lse.data(),
                          selected.data()}});

    const auto entropy_over = [&](std::size_t tiles) {
        auto own_terms = shard.per_token<float>(tiles);
        device.run({TileEntropies{cut_into(tiles), lse.data(), own_terms.data()}});
        const Buffer<float> terms = collect(std::move(own_terms));
        auto entropy = shard.per_token<float>(1);
        device.run({FoldTiles{{shards, tokens, tiles}, terms.data(), entropy.data()}});
        return entropy;
    };
    Buffer<float> entropy = entropy_over(1);
    Buffer<float> tiled_entropy = entropy_over(own_tiles);
    return {std::move(selected), std::move(lse), std::move(entropy), std::move(tiled_entropy)};
}

} // namespace

Buffer<Bf16> head_logits(const Shard& shard, Part part) {
    return Projection(shard, shard.shape.hidden, shard.rows(shard.tensors.head, part))
        .forward(shard.whole(shard.tensors.head_in));
}

Buffer<Bf16> gather_logits(const Shard& shard, Gather& gather, const Buffer<Bf16>& own) {
    const Buffer<Bf16> stacked = gather(own);
    Buffer<Bf16> joined = shard.per_token(shard.shape.vocabulary);
    shard.device.run({operations::JoinColumns{.out = joined.data(),
                                              .in = stacked.data(),
                                              .shards = shard_count,
                                              .rows = shard.shape.tokens,
                                              .width = shard.vocabulary().size}});
    return joined;
}

bool matches_unsharded_head(const Shard& shard, const Buffer<Bf16>& gathered) {
    const Buffer<Bf16> unsharded = head_logits(shard, Part{});
    auto counts = shard.per_token<float>(1);
    shard.device.run({operations::CountDifferences{counts.data(), unsharded.data(), gathered.data(), shard.shape.tokens,
                                                   shard.shape.vocabulary}});
    return shard.device.sum(counts.span()) == 0;
}

LogProbabilities sharded_log_probabilities(const Shard& shard, Gather& gather, const Buffer<Bf16>& own) {
    return log_probabilities(shard, own, shard.vocabulary(), [&](auto values) { return gather(values); });
}

LogProbabilities unsharded_log_probabilities(const Shard& shard, const Buffer<Bf16>& logits) {
    return log_probabilities(shard, logits, {.first = 0, .size = shard.shape.vocabulary},
                             [](auto values) { return values; });
}

Buffer<Bf16> logit_gradient(const Shard& shard, const Buffer<Bf16>& own, const Buffer<float>& lse) {
    const Buffer<std::int32_t> targets(shard.device, shard.ids(target_ids));
    const Buffer<Bf16> selected_gradient = shard.whole(shard.tensors.selected_gradient);
    Buffer<Bf16> gradient = shard.per_token(shard.vocabulary().size);
    shard.device.run({operations::SelectedBackward{gradient.data(), own.data(), lse.data(), selected_gradient.data(),
                                                   targets.data(), shard.vocabulary(), shard.shape.tokens}});
    return gradient;
}

} // namespace nightjar::runner::parity
