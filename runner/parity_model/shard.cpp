#include "runner/parity_model/shard.h"

#include "runner/backends/operations/delta_net.h"
#include "runner/backends/operations/operation.h"

#include <cmath>

namespace nightjar::runner::parity {
namespace {

constexpr float input_deviation = 0.1F;

Seeded input(std::string_view name, const Shape& shape) {
    return {name, shape.tokens, shape.hidden, input_deviation};
}

Seeded upstream_gradient(std::string_view name, const Shape& shape) {
    return {name, shape.tokens, shape.hidden, 1};
}

Seeded inner_weight(std::string_view name, std::size_t outputs, std::size_t inputs) {
    return {name, outputs, inputs, 1 / std::sqrt(static_cast<float>(inputs))};
}

Seeded first_weight(std::string_view name, std::size_t outputs, const Shape& shape) {
    Seeded weight = inner_weight(name, outputs, shape.hidden);
    weight.deviation /= input_deviation;
    return weight;
}

} // namespace

Shape shape_of(Scale scale) {
    const bool full = scale == Scale::full;
    const auto pick = [full](std::size_t small_size, std::size_t full_size) { return full ? full_size : small_size; };
    return {.tokens = pick(32, 1024),
            .hidden = pick(64, 2048),
            .vocabulary = pick(2560, 151'936),
            .delta_key_heads = pick(8, 16),
            .delta_width = pick(16, 128),
            .query_heads = pick(8, 16),
            .key_value_heads = 2,
            .head_width = pick(32, 256),
            .rotated_width = pick(8, 64),
            .experts = pick(12, 512),
            .routes = pick(3, 10),
            .expert_width = pick(32, 512)};
}

Tensors::Tensors(const Shape& shape)
    : embedding{"embed_tokens", shape.vocabulary, shape.hidden, input_deviation},
      embedding_out_gradient(upstream_gradient("embed_tokens.dy", shape)),
      delta_in(input("gdn.x", shape)),
      delta_out_gradient(upstream_gradient("gdn.dy", shape)),
      delta_qkvz(first_weight("gdn.in_proj_qkvz", 6 * shape.delta_key_heads * shape.delta_width, shape)),
      delta_ba(first_weight("gdn.in_proj_ba", 4 * shape.delta_key_heads, shape)),
      delta_filters(
          inner_weight("gdn.conv1d", 4 * shape.delta_key_heads * shape.delta_width, operations::DeltaNet::taps)),
      // So that a state lasts for some ten tokens.
      delta_log_rates{"gdn.A_log", 2 * shape.delta_key_heads, 1, 1, -2},
      delta_step_biases{"gdn.dt_bias", 2 * shape.delta_key_heads, 1, 0.5F},
      delta_norm{"gdn.norm", 1, shape.delta_width, 0.1F, 1},
      delta_out(inner_weight("gdn.out_proj", shape.hidden, 2 * shape.delta_key_heads * shape.delta_width)),
      attention_in(input("attention.x", shape)),
      attention_out_gradient(upstream_gradient("attention.dy", shape)),
      query(first_weight("attention.q_proj", 2 * shape.query_heads * shape.head_width, shape)),
      key(first_weight("attention.k_proj", shape.key_value_heads * shape.head_width, shape)),
      value(first_weight("attention.v_proj", shape.key_value_heads * shape.head_width, shape)),
      query_norm{"attention.q_norm", 1, shape.head_width, 0.1F},
      key_norm{"attention.k_norm", 1, shape.head_width, 0.1F},
      attention_out(inner_weight("attention.o_proj", shape.hidden, shape.query_heads * shape.head_width)),
      control_in(input("o_proj.x", shape)),
      experts_in(input("moe.x", shape)),
      experts_out_gradient(upstream_gradient("moe.dy", shape)),
      router(first_weight("moe.gate", shape.experts, shape)),
      shared_gate(first_weight("moe.shared_expert_gate", 1, shape)),
      routed{first_weight("moe.experts.gate_proj", shape.experts * shape.expert_width, shape),
             first_weight("moe.experts.up_proj", shape.experts * shape.expert_width, shape),
             inner_weight("moe.experts.down_proj", shape.experts * shape.hidden, shape.expert_width)},
      shared{first_weight("moe.shared_expert.gate_proj", shape.expert_width, shape),
             first_weight("moe.shared_expert.up_proj", shape.expert_width, shape),
             inner_weight("moe.shared_expert.down_proj", shape.hidden, shape.expert_width)},
      head_in(input("lm_head.x", shape)),
      head(first_weight("lm_head", shape.vocabulary, shape)),
      selected_gradient{"lm_head.dselected", shape.tokens, 1, 1} {}

operations::VocabularyShard Shard::vocabulary() const {
    const std::size_t size = shape.vocabulary / shard_count;
    return {.first = rank * size, .size = size};
}

Buffer<Bf16> Shard::rows_of_each(std::size_t groups, const Seeded& tensor, Part part) const {
    const std::size_t period = tensor.rows * tensor.columns / groups;
    const std::size_t length = period / part.count;
    Buffer<Bf16> values(device, groups * length);
    device.run({operations::DrawNormal{.out = values.data(),
                                       .key = operations::random_key(seed, tensor.name),
                                       .mean = tensor.mean,
                                       .deviation = tensor.deviation,
                                       .runs = groups,
                                       .period = period,
                                       .first = part.index * length,
                                       .length = length}});
    return values;
}

std::vector<std::int32_t> Shard::ids(std::string_view name) const {
    const std::uint64_t key = operations::random_key(seed, name);
    std::vector<std::int32_t> drawn(shape.tokens);
    for (std::size_t token = 0; token < drawn.size(); ++token)
        drawn[token] = static_cast<std::int32_t>(operations::random_bits(key, token) % shape.vocabulary);
    return drawn;
}

Projection::Projection(const Shard& shard, std::size_t inputs, Buffer<Bf16> weight)
    : m_shard(shard),
      m_weight(std::move(weight)),
      m_linear{.device = shard.device,
               .rows = static_cast<int>(shard.shape.tokens),
               .inputs = static_cast<int>(inputs),
               .outputs = static_cast<int>(m_weight.span().size() / inputs)} {}

Buffer<Bf16> Projection::forward(const Buffer<Bf16>& in) const {
    Buffer<Bf16> out = m_shard.per_token(static_cast<std::size_t>(m_linear.outputs));
    m_linear.forward(out.span(), in.span(), m_weight.span());
    return out;
}

Buffer<Bf16> Projection::backward(const Buffer<Bf16>& out_gradient) const {
    Buffer<Bf16> in_gradient = m_shard.per_token(static_cast<std::size_t>(m_linear.inputs));
    m_linear.backward_to_input(in_gradient.span(), out_gradient.span(), m_weight.span());
    return in_gradient;
}

void Projection::add_backward(Buffer<Bf16>& in_gradient, const Buffer<Bf16>& out_gradient) const {
    m_linear.backward_to_input(in_gradient.span(), out_gradient.span(), m_weight.span(), /*accumulate=*/true);
}

} // namespace nightjar::runner::parity
