#include "runner/parity_model/blocks.h"

#include "runner/backends/buffer.h"
#include "runner/backends/operations/operation.h"
#include "runner/parity_model/shard.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <vector>

namespace nightjar::runner::parity {
namespace {

/// Owns the tensors that only operations touch, so that each can be made where its pointer is wanted.
class Workspace {
public:
    explicit Workspace(const Shard& shard) : m_shard(shard) {}

    template <typename T>
    T* keep(Buffer<T> buffer) {
        T* data = buffer.data();
        m_buffers.push_back(std::make_shared<Buffer<T>>(std::move(buffer)));
        return data;
    }

    template <typename T>
    T* per_token(std::size_t width) {
        return keep(m_shard.per_token<T>(width));
    }

private:
    const Shard& m_shard;
    std::vector<std::shared_ptr<void>> m_buffers;
};

enum class Transposed { none, a, b };

struct ProductSize {
    std::size_t m;
    std::size_t n;
    std::size_t k;
    std::size_t batch = 1;
};

/// C[m, n] = A[m, k] B[k, n] for a batch of matrices that lie one after the other.
inline Buffer<Bf16> multiply(Device& device, ProductSize size, const Buffer<Bf16>& a, const Buffer<Bf16>& b,
                             Transposed transposed = Transposed::none) {
    Buffer<Bf16> c(device, size.batch * size.m * size.n);
    const int m = static_cast<int>(size.m);
    const int n = static_cast<int>(size.n);
    const int k = static_cast<int>(size.k);
    device.matmul({.m = m,
                   .n = n,
                   .k = k,
                   .batch = static_cast<int>(size.batch),
                   .a = {a.data(), transposed == Transposed::a ? m : k, std::int64_t{m} * k},
                   .b = {b.data(), transposed == Transposed::b ? k : n, std::int64_t{k} * n},
                   .c = {c.data(), n, std::int64_t{m} * n},
                   .transpose_b = transposed == Transposed::b,
                   .transpose_a = transposed == Transposed::a});
    return c;
}

} // namespace

Buffer<Bf16> embedding_partial(const Shard& shard) {
    const Buffer<Bf16> table = shard.rows(shard.tensors.embedding, shard.part());
    const Buffer<std::int32_t> ids(shard.device, shard.ids(embedded_ids));
    Buffer<Bf16> out = shard.per_token(shard.shape.hidden);
    shard.device.run({operations::EmbedOwned{.out = out.data(),
                                             .table = table.data(),
                                             .ids = ids.data(),
                                             .shard = shard.vocabulary(),
                                             .tokens = shard.shape.tokens,
                                             .width = shard.shape.hidden}});
    return out;
}

Buffer<Bf16> embedding_weight_gradient(const Shard& shard) {
    const std::vector<std::int32_t> host_ids = shard.ids(embedded_ids);
    std::vector<std::size_t> order(host_ids.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t token) { return std::pair(host_ids[token], token); });

    const Buffer<std::int32_t> ids(shard.device, host_ids);
    const Buffer<std::size_t> tokens_by_id(shard.device, order);
    const Buffer<Bf16> out_gradient = shard.whole(shard.tensors.embedding_out_gradient);
    Buffer<Bf16> gradient(shard.device, shard.vocabulary().size * shard.shape.hidden);
    shard.device.run({operations::EmbedOwnedBackward{.table_gradient = gradient.data(),
                                                     .out_gradient = out_gradient.data(),
                                                     .ids = ids.data(),
                                                     .tokens_by_id = tokens_by_id.data(),
                                                     .shard = shard.vocabulary(),
                                                     .tokens = shard.shape.tokens,
                                                     .width = shard.shape.hidden}});
    return gradient;
}

namespace {

/// The whole is q | k | v, with v as long as the other two together; a rank takes a quarter of each.
Buffer<Bf16> own_filters(const Shard& shard) {
    const Buffer<Bf16> all = shard.whole(shard.tensors.delta_filters);
    Buffer<Bf16> own(shard.device, all.span().size() / shard_count);
    const std::size_t key_length = own.span().size() / 4;
    std::size_t start = 0;
    for (const std::size_t length : {key_length, key_length, 2 * key_length}) {
        shard.device.copy(own.span().subspan(start, length),
                          all.span().subspan(start * shard_count + shard.rank * length, length));
        start += length;
    }
    return own;
}

} // namespace

Partials delta_net_partials(const Shard& shard) {
    using namespace operations;
    const Tensors& tensors = shard.tensors;
    const std::size_t key_heads = shard.shape.delta_key_heads / shard_count;
    const std::size_t heads = 2 * key_heads;
    const std::size_t width = shard.shape.delta_width;
    const std::size_t values = heads * width;
    const Projection qkvz(shard, shard.shape.hidden, shard.rows(tensors.delta_qkvz, shard.part()));
    const Projection ba(shard, shard.shape.hidden, shard.rows(tensors.delta_ba, shard.part()));
    const Projection output(shard, values, shard.columns(tensors.delta_out));
    const Buffer<Bf16> in = shard.whole(tensors.delta_in);

    Workspace space(shard);
    Buffer<Bf16> gated = shard.per_token(values);
    const DeltaNet net{.tokens = shard.shape.tokens,
                       .key_heads = key_heads,
                       .width = width,
                       .filters = space.keep(own_filters(shard)),
                       .log_rates = space.keep(shard.rows(tensors.delta_log_rates, shard.part())),
                       .step_biases = space.keep(shard.rows(tensors.delta_step_biases, shard.part())),
                       .norm_weight = space.keep(shard.whole(tensors.delta_norm)),
                       .projected = space.keep(qkvz.forward(in)),
                       .gates = space.keep(ba.forward(in)),
                       .convolved = space.per_token<float>(2 * values),
                       .mixed = space.per_token<Bf16>(2 * values),
                       .units = space.per_token<float>(2 * key_heads * width),
                       .strengths = space.per_token<float>(heads),
                       .decays = space.per_token<float>(heads),
                       .states = space.per_token<float>(values * width),
                       .surprises = space.per_token<float>(values),
                       .read = space.per_token<Bf16>(values),
                       .out = gated.data()};
    shard.device.run({DeltaMix{net}});
    shard.device.run({DeltaNormalise{net}});
    shard.device.run({DeltaRecur{net}});
    shard.device.run({DeltaGatedNorm{net}});

    Buffer<Bf16> projected_gradient = shard.per_token(3 * values);
    Buffer<Bf16> gates_gradient = shard.per_token(2 * heads);
    const DeltaGradients gradients{net,
                                   space.keep(output.backward(shard.whole(tensors.delta_out_gradient))),
                                   /*read_gradient=*/space.per_token<float>(values),
                                   /*state_gradient=*/space.per_token<float>(values * width),
                                   /*update_gradient=*/space.per_token<float>(values),
                                   /*mixed_gradient=*/space.per_token<float>(2 * values),
                                   projected_gradient.data(),
                                   gates_gradient.data()};
    shard.device.run({DeltaGatedNormBackward{gradients}});
    shard.device.run({DeltaRecurBackward{gradients}});
    shard.device.run({DeltaNormaliseBackward{gradients}});
    shard.device.run({DeltaGatesBackward{gradients}});
    shard.device.run({DeltaMixBackward{gradients}});

    Partials partials{.forward = output.forward(gated), .input_gradient = qkvz.backward(projected_gradient)};
    ba.add_backward(partials.input_gradient, gates_gradient);
    return partials;
}

Partials attention_partials(const Shard& shard) {
    using namespace operations;
    Device& device = shard.device;
    const Shape& shape = shard.shape;
    const Tensors& tensors = shard.tensors;
    const std::size_t tokens = shape.tokens;
    const std::size_t width = shape.head_width;
    const std::size_t heads = shape.query_heads / shard_count;
    const Part key_value_head{shard.rank * shape.key_value_heads / shard_count, shape.key_value_heads};
    const Projection to_queries(shard, shape.hidden, shard.rows(tensors.query, shard.part()));
    const Projection to_keys(shard, shape.hidden, shard.rows(tensors.key, key_value_head));
    const Projection to_values(shard, shape.hidden, shard.rows(tensors.value, key_value_head));
    const Projection output(shard, heads * width, shard.columns(tensors.attention_out));
    const Buffer<Bf16> in = shard.whole(tensors.attention_in);

    Workspace space(shard);
    const ProjectedHeads gated_heads{space.keep(to_queries.forward(in)), tokens, heads, width, 2 * width};
    const RotaryHeads query_heads{gated_heads, space.keep(shard.whole(tensors.query_norm)), shape.rotated_width};
    const RotaryHeads key_head{{space.keep(to_keys.forward(in)), tokens, 1, width, width},
                               space.keep(shard.whole(tensors.key_norm)),
                               shape.rotated_width};
    Buffer<Bf16> queries = shard.per_token(heads * width);
    Buffer<Bf16> keys = shard.per_token(width);
    const Buffer<Bf16> values = to_values.forward(in);
    device.run({NormRotate{query_heads, queries.data()}});
    device.run({NormRotate{key_head, keys.data()}});

    // The rank's heads share their keys and values, so their queries are the rows of one matrix.
    const ProductSize over_width{.m = heads * tokens, .n = tokens, .k = width};
    const ProductSize over_keys{.m = heads * tokens, .n = width, .k = tokens};
    const ProductSize over_queries{.m = tokens, .n = width, .k = heads * tokens};
    const float scale = 1 / std::sqrt(static_cast<float>(width));
    Buffer<Bf16> weights = multiply(device, over_width, queries, keys, Transposed::b);
    device.causal_softmax(weights.span(), static_cast<int>(tokens), scale);
    const Buffer<Bf16> attended = multiply(device, over_keys, weights, values);
    Buffer<Bf16> gated = shard.per_token(heads * width);
    device.run({GateHeads{gated_heads, attended.data(), gated.data()}});

    const Buffer<Bf16> gated_gradient = output.backward(shard.whole(tensors.attention_out_gradient));
    Buffer<Bf16> attended_gradient = shard.per_token(heads * width);
    Buffer<Bf16> raw_query_gradient = shard.per_token(2 * heads * width);
    Buffer<Bf16> raw_key_gradient = shard.per_token(width);
    device.run({GateHeadsBackward{gated_heads, attended.data(), gated_gradient.data(), attended_gradient.data(),
                                  raw_query_gradient.data()}});
    Buffer<Bf16> score_gradient = multiply(device, over_width, attended_gradient, values, Transposed::b);
    device.softmax_backward(score_gradient.span(), weights.span(), static_cast<int>(tokens), scale);
    const Buffer<Bf16> query_gradient = multiply(device, over_keys, score_gradient, keys);
    const Buffer<Bf16> key_gradient = multiply(device, over_queries, score_gradient, queries, Transposed::a);
    const Buffer<Bf16> value_gradient = multiply(device, over_queries, weights, attended_gradient, Transposed::a);
    device.run({NormRotateBackward{query_heads, query_gradient.data(), raw_query_gradient.data()}});
    device.run({NormRotateBackward{key_head, key_gradient.data(), raw_key_gradient.data()}});

    Partials partials{.forward = output.forward(gated), .input_gradient = to_queries.backward(raw_query_gradient)};
    to_keys.add_backward(partials.input_gradient, raw_key_gradient);
    to_values.add_backward(partials.input_gradient, value_gradient);
    return partials;
}

Buffer<Bf16> output_projection_partial(const Shard& shard) {
    const Seeded& in = shard.tensors.control_in;
    const std::size_t inputs = shard.tensors.attention_out.columns / shard_count;
    return Projection(shard, inputs, shard.columns(shard.tensors.attention_out))
        .forward(shard.rows_of_each(in.rows, in, {.index = 0, .count = in.columns / inputs}));
}

namespace {

/// Every expert gets as many slots as the busiest needs, so that all are one batched product.
struct Seating {
    Seating(const Shape& shape, const std::vector<std::int32_t>& chosen) {
        std::vector<std::size_t> taken(shape.experts);
        for (const std::int32_t expert : chosen)
            slots_by_route.push_back(taken[static_cast<std::size_t>(expert)]++);
        slots_per_expert = std::ranges::max(taken);
        tokens.resize(shape.experts * slots_per_expert);
        for (std::size_t route = 0; route < chosen.size(); ++route) {
            slots_by_route[route] += static_cast<std::size_t>(chosen[route]) * slots_per_expert;
            tokens[slots_by_route[route]] = static_cast<std::int32_t>(route / shape.routes);
        }
        slots_by_expert = slots_by_route;
        for (std::size_t first = 0; first < chosen.size(); first += shape.routes)
            std::ranges::sort(std::span(slots_by_expert).subspan(first, shape.routes));
    }

    std::size_t slots_per_expert = 0;
    std::vector<std::int32_t> tokens;        ///< Of each slot. Spare ones hold token 0, and their results are not read.
    std::vector<std::size_t> slots_by_route; ///< [token, route]
    std::vector<std::size_t> slots_by_expert; ///< The same, with each token's in order of their experts.
};

/// The rank's part of the width of `count` experts, applied to `slots` rows each.
class ExpertPass {
public:
    ExpertPass(const Shard& shard, const Tensors::Experts& weights, std::size_t count, std::size_t slots,
               const Buffer<Bf16>& in)
        : m_device(shard.device),
          m_inward{.m = slots, .n = shard.shape.expert_width / shard_count, .k = shard.shape.hidden, .batch = count},
          m_outward{.m = slots, .n = m_inward.k, .k = m_inward.n, .batch = count},
          m_to_gate(shard.rows_of_each(count, weights.gate, shard.part())),
          m_to_up(shard.rows_of_each(count, weights.up, shard.part())),
          m_down(shard.columns(weights.down)),
          m_gate(multiply(m_device, m_inward, in, m_to_gate, Transposed::b)),
          m_up(multiply(m_device, m_inward, in, m_to_up, Transposed::b)) {}

    Buffer<Bf16> forward() const {
        Buffer<Bf16> active(m_device, m_gate.span().size());
        m_device.run({operations::ActivateExperts{active.data(), m_gate.data(), m_up.data(),
                                                  m_inward.batch * m_inward.m, m_inward.n}});
        return multiply(m_device, m_outward, active, m_down, Transposed::b);
    }

    /// The input's gradient. It uses up what `forward` needs.
    Buffer<Bf16> backward(const Buffer<Bf16>& out_gradient) {
        const Buffer<Bf16> active_gradient = multiply(m_device, m_inward, out_gradient, m_down);
        m_device.swiglu_backward(m_gate.span(), m_up.span(), active_gradient.span());
        Buffer<Bf16> in_gradient = multiply(m_device, m_outward, m_gate, m_to_gate);
        m_device.add(in_gradient.span(), multiply(m_device, m_outward, m_up, m_to_up).span());
        return in_gradient;
    }

private:
    Device& m_device;
    ProductSize m_inward;
    ProductSize m_outward;
    Buffer<Bf16> m_to_gate;
    Buffer<Bf16> m_to_up;
    Buffer<Bf16> m_down;
    Buffer<Bf16> m_gate;
    Buffer<Bf16> m_up;
};

} // namespace

Partials experts_partials(const Shard& shard) {
    using namespace operations;
    Device& device = shard.device;
    const Shape& shape = shard.shape;
    const Tensors& tensors = shard.tensors;
    const Buffer<Bf16> in = shard.whole(tensors.experts_in);

    Workspace space(shard);
    Buffer<std::int32_t> chosen = shard.per_token<std::int32_t>(shape.routes);
    const Routing routing{.tokens = shape.tokens,
                          .hidden = shape.hidden,
                          .experts = shape.experts,
                          .routes = shape.routes,
                          .router = space.keep(shard.whole(tensors.router)),
                          .shared_gate = space.keep(shard.whole(tensors.shared_gate)),
                          .chosen = chosen.data(),
                          .weights = space.per_token<float>(shape.routes),
                          .shared_logits = space.per_token<Bf16>(1)};
    device.run({Route{routing, in.data(), space.per_token<float>(shape.experts)}});

    const Seating seating(shape, chosen.download());
    Buffer<Bf16> seated(device, seating.tokens.size() * shape.hidden);
    device.embed(seated.span(), in.span(), Buffer(device, seating.tokens).span());
    ExpertPass routed(shard, tensors.routed, shape.experts, seating.slots_per_expert, seated);
    ExpertPass shared(shard, tensors.shared, 1, shape.tokens, in);
    const ExpertResults results{routing, space.keep(Buffer(device, seating.slots_by_route)),
                                space.keep(routed.forward()), space.keep(shared.forward())};
    Partials partials{.forward = shard.per_token(shape.hidden), .input_gradient = shard.per_token(shape.hidden)};
    device.run({MixExperts{results, partials.forward.data()}});

    Buffer<Bf16> routed_gradient(device, seated.span().size());
    Buffer<Bf16> shared_gradient = shard.per_token(shape.hidden);
    Buffer<Bf16> through_routing = shard.per_token(shape.hidden);
    device.run(
        {MixExpertsBackward{results, space.keep(shard.whole(tensors.experts_out_gradient)), routed_gradient.data(),
                            shared_gradient.data(), space.per_token<float>(shape.routes), through_routing.data()}});
    device.run({SumSlots{.out = partials.input_gradient.data(),
                         .rows = space.keep(routed.backward(routed_gradient)),
                         .slots = space.keep(Buffer(device, seating.slots_by_expert)),
                         .tokens = shape.tokens,
                         .routes = shape.routes,
                         .width = shape.hidden}});
    device.add(partials.input_gradient.span(), shared.backward(shared_gradient).span());
    device.add(partials.input_gradient.span(), through_routing.span());
    return partials;
}

} // namespace nightjar::runner::parity
