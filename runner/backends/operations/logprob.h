#pragma once

// Log-probabilities over a vocabulary that is cut into tiles. What happens to a tile does not depend on the shard
// that holds it, and tiles are joined in their own order, so the number of shards changes no bit.

#include "runner/backends/operations/team.h"

namespace nightjar::runner::operations {

/// One shard's logits, [token, tile, tile_width].
struct TiledLogits {
    const Bf16* logits;
    std::size_t tokens;
    std::size_t tiles;
    std::size_t tile_width;

    std::size_t items() const { return tokens * tiles; }
    NIGHTJAR_ON_DEVICE float logit(std::size_t item, std::size_t i) const {
        return widen(logits[item * tile_width + i]);
    }
};

/// One value for each tile of all shards, [shard, token, tile].
struct GatheredTiles {
    std::size_t shards;
    std::size_t tokens;
    std::size_t tiles; ///< In one shard.

    std::size_t items() const { return tokens; }
    NIGHTJAR_ON_DEVICE std::size_t index(std::size_t token, std::size_t tile) const {
        return (tile / tiles * tokens + token) * tiles + tile % tiles;
    }
};

struct TileMoments {
    float top;  ///< The largest logit.
    float mass; ///< The sum of exp(logit - top).
};

struct MeasureTiles : TiledLogits {
    TileMoments* out;

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t item) const {
        const float top = largest(team, tile_width, [&](std::size_t i) { return logit(item, i); });
        const float mass = sum(team, tile_width, [&](std::size_t i) { return expf(logit(item, i) - top); });
        store(team, out[item], TileMoments{top, mass});
    }
};

/// The target's logit, or 0 if another shard has it.
struct OwnTargetLogits {
    float* out;
    const Bf16* logits;
    const std::int32_t* targets;
    VocabularyShard shard;
    std::size_t tokens;

    std::size_t items() const { return tokens; }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t token) const {
        const std::int32_t target = targets[token];
        store(team, out[token], shard.owns(target) ? widen(logits[token * shard.size + shard.local(target)]) : 0.0F);
    }
};

struct JoinTiles : GatheredTiles {
    const TileMoments* moments;
    const float* target_logits; ///< [shard, token]
    const std::int32_t* targets;
    std::size_t shard_size;
    float* lse;
    float* selected;

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t token) const {
        const auto of = [&](std::size_t tile) { return moments[index(token, tile)]; };
        const float top = largest(team, shards * tiles, [&](std::size_t tile) { return of(tile).top; });
        const float mass =
            sum(team, shards * tiles, [&](std::size_t tile) { return of(tile).mass * expf(of(tile).top - top); });
        const float result = top + logf(mass);
        const std::size_t owner = static_cast<std::size_t>(targets[token]) / shard_size;
        store(team, lse[token], result);
        store(team, selected[token], target_logits[owner * tokens + token] - result);
    }
};

struct TileEntropies : TiledLogits {
    const float* lse;
    float* out;

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t item) const {
        const float whole = lse[item / tiles];
        store(team, out[item], sum(team, tile_width, [&](std::size_t i) {
                  return expf(logit(item, i) - whole) * (whole - logit(item, i));
              }));
    }
};

/// From the first tile to the last.
struct FoldTiles : GatheredTiles {
    const float* values;
    float* out;

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t token) const {
        team.each(1, [&](std::size_t) {
            float total = 0;
            for (std::size_t tile = 0; tile < shards * tiles; ++tile)
                total += values[index(token, tile)];
            out[token] = total;
        });
    }
};

struct SelectedBackward {
    Bf16* logit_gradient;
    const Bf16* logits;
    const float* lse;
    const Bf16* selected_gradient;
    const std::int32_t* targets;
    VocabularyShard shard;
    std::size_t tokens;

    std::size_t items() const { return tokens; }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t token) const {
        team.each(shard.size, [&](std::size_t i) {
            const float wanted = i == shard.local(targets[token]) ? 1 : 0;
            const float probability = expf(widen(logits[token * shard.size + i]) - lse[token]);
            logit_gradient[token * shard.size + i] = narrow(widen(selected_gradient[token]) * (wanted - probability));
        });
    }
};

} // namespace nightjar::runner::operations
