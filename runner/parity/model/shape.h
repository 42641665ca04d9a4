#pragma once

#include "runner/base/vocabulary.h"

#include <cstddef>
#include <string_view>

namespace nightjar::runner::parity {

inline constexpr std::size_t shard_count = 4;
inline constexpr std::size_t vocabulary_tiles = 64;

/// Of the whole model.
struct Shape {
    std::size_t tokens;
    std::size_t hidden;
    std::size_t vocabulary;

    std::size_t delta_key_heads; ///< With twice as many value heads.
    std::size_t delta_width;

    std::size_t query_heads;
    std::size_t key_value_heads;
    std::size_t head_width;
    std::size_t rotated_width;

    std::size_t experts;
    std::size_t routes;
    std::size_t expert_width; ///< Of the shared one too.
};

Shape shape_of(Scale scale);

/// A whole tensor of normal values, which follow from the seed and its name. Weights are [outputs, inputs].
struct Seeded {
    std::string_view name;
    std::size_t rows;
    std::size_t columns;
    float deviation;
    float mean = 0;
};

/// Every seeded tensor. Weights are scaled so that each product has a variance near 1, where gates and softmaxes are
/// neither flat nor saturated.
struct Tensors {
    explicit Tensors(const Shape& shape);

    Seeded embedding, embedding_out_gradient;
    Seeded delta_in, delta_out_gradient, delta_qkvz, delta_ba, delta_filters, delta_log_rates, delta_step_biases,
        delta_norm, delta_out;
    Seeded attention_in, attention_out_gradient, query, key, value, query_norm, key_norm, attention_out, control_in;
    Seeded experts_in, experts_out_gradient, router, shared_gate;
    struct Experts {
        Seeded gate, up, down; ///< The experts' matrices, one below the other.
    } routed, shared;
    Seeded head_in, head, selected_gradient;
};

} // namespace nightjar::runner::parity
