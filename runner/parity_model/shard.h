#pragma once

#include "runner/backends/buffer.h"
#include "runner/backends/operations/team.h"
#include "runner/base/vocabulary.h"
#include "runner/nn/linear.h"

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

/// Part `index` of `count` equal ones.
struct Part {
    std::size_t index = 0;
    std::size_t count = 1;
};

/// One rank's view of the seeded model. It draws just its own part of a tensor, on the device.
struct Shard {
    Device& device;
    Shape shape;
    std::uint32_t seed;
    std::size_t rank;
    Tensors tensors{shape};

    Part part() const { return {rank, shard_count}; }
    operations::VocabularyShard vocabulary() const;

    Buffer<Bf16> whole(const Seeded& tensor) const { return rows(tensor, Part{}); }
    Buffer<Bf16> rows(const Seeded& tensor, Part part) const { return rows_of_each(1, tensor, part); }
    Buffer<Bf16> columns(const Seeded& tensor) const { return rows_of_each(tensor.rows, tensor, part()); }
    /// With the tensor cut into `groups` equal runs, that part of each.
    Buffer<Bf16> rows_of_each(std::size_t groups, const Seeded& tensor, Part part) const;
    /// One uniform id for each token.
    std::vector<std::int32_t> ids(std::string_view name) const;

    /// A zeroed [tokens, width].
    template <typename T = Bf16>
    Buffer<T> per_token(std::size_t width) const {
        return {device, shape.tokens * width};
    }
};

/// A weight that is applied to every token.
class Projection {
public:
    Projection(const Shard& shard, std::size_t inputs, Buffer<Bf16> weight);

    Buffer<Bf16> forward(const Buffer<Bf16>& in) const;
    /// From the gradient of the output to that of the input.
    Buffer<Bf16> backward(const Buffer<Bf16>& out_gradient) const;
    void add_backward(Buffer<Bf16>& in_gradient, const Buffer<Bf16>& out_gradient) const;

private:
    const Shard& m_shard;
    Buffer<Bf16> m_weight;
    Linear m_linear;
};

} // namespace nightjar::runner::parity
