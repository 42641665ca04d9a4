#include "runner/nn/linear.h"
#include "runner/nn/trainable_model.h"

#include <cmath>
#include <numeric>

namespace nightjar::runner {
namespace {

/// The rows that one expert takes.
struct ExpertRows {
    ExpertRows(const BlockTape& tape, std::size_t expert)
        : first(tape.expert_starts[expert]), count(tape.expert_starts[expert + 1] - first) {}

    std::span<Bf16> of(std::span<Bf16> rows, std::size_t width) const {
        return rows.subspan(first * width, count * width);
    }

    int first;
    int count;
};

/// One sequence's matrices of attention, with a head for each member of the batch.
class Heads {
public:
    enum Third : std::size_t { queries, keys, values };

    Heads(Device& device, const TrainingShape& shape, int sequence)
        : m_device(device),
          m_length(shape.length),
          m_count(shape.model.heads),
          m_width(shape.model.width),
          m_size(m_width / m_count),
          m_first_row(static_cast<std::size_t>(sequence) * m_length) {}

    float score_scale() const { return 1 / std::sqrt(static_cast<float>(m_size)); }
    std::size_t score_count() const { return static_cast<std::size_t>(m_count) * m_length * m_length; }

    template <typename Element>
    Matrices<Element> joined(Element* rows) const {
        return {rows + m_first_row * m_width, m_width, m_size};
    }

    template <typename Element>
    Matrices<Element> third(Element* qkv, Third which) const {
        return {qkv + (3 * m_first_row + which) * m_width, 3 * m_width, m_size};
    }

    /// scores = a b'
    void compare(std::span<Bf16> scores, Matrices<const Bf16> a, Matrices<const Bf16> b) const {
        m_device.matmul({.m = m_length,
                         .n = m_length,
                         .k = m_size,
                         .batch = m_count,
                         .a = a,
                         .b = b,
                         .c = {scores.data(), m_length, std::int64_t{m_length} * m_length},
                         .transpose_b = true});
    }

    /// out = scores b, or scores' b
    void mix(Matrices<Bf16> out, std::span<const Bf16> scores, Matrices<const Bf16> b, bool transpose = false) const {
        m_device.matmul({.m = m_length,
                         .n = m_size,
                         .k = m_length,
                         .batch = m_count,
                         .a = {scores.data(), m_length, std::int64_t{m_length} * m_length},
                         .b = b,
                         .c = out,
                         .transpose_a = transpose});
    }

private:
    Device& m_device;
    int m_length;
    int m_count;
    int m_width;
    int m_size;
    std::size_t m_first_row;
};

} // namespace

BlockLayout::BlockLayout(const TrainingShape& shape) {
    const int width = shape.model.width;
    attention_norm = unit.add_norm("attention_norm", width);
    qkv = unit.add_matrix("qkv", 3 * width, width);
    attention_out = unit.add_matrix("attention_out", width, width);
    ffn_norm = unit.add_norm("ffn_norm", width);
    if (shape.experts > 1)
        router = unit.add_matrix("router", shape.experts, width);
    for (int expert = 0; expert < shape.experts; ++expert) {
        const std::string prefix = shape.experts > 1 ? "expert" + std::to_string(expert) + "." : "";
        experts.push_back({unit.add_matrix(prefix + "gate", shape.model.ffn_width, width),
                           unit.add_matrix(prefix + "up", shape.model.ffn_width, width),
                           unit.add_matrix(prefix + "down", width, shape.model.ffn_width)});
    }
}

BlockTape::BlockTape(Device& device, const TrainingShape& shape)
    : attention_in(device, shape.elements(shape.model.width)),
      qkv(device, shape.elements(3 * shape.model.width)),
      attention_weights(device, shape.elements(shape.model.heads * shape.length)),
      attended(device, shape.elements(shape.model.width)),
      middle(device, shape.elements(shape.model.width)),
      out(device, shape.elements(shape.model.width)),
      ffn_in(device, shape.elements(shape.model.width)),
      gate(device, shape.elements(shape.model.ffn_width)),
      up(device, shape.elements(shape.model.ffn_width)),
      hidden(device, shape.elements(shape.model.ffn_width)),
      row_at_place(device, shape.rows()),
      place_of_row(device, shape.rows()),
      expert_starts{0, shape.rows()} {}

std::size_t BlockTape::bytes_needed(const TrainingShape& shape) {
    const TransformerShape& model = shape.model;
    return sizeof(Bf16) * shape.elements(8 * model.width + model.heads * shape.length + 3 * model.ffn_width);
}

TrainableBlock::TrainableBlock(Device& device, const TrainingShape& shape)
    : m_device(device),
      m_shape(shape),
      m_layout(shape),
      m_branch(device, shape.elements(shape.model.width)),
      m_sorted(device, shape.elements(shape.model.width)),
      m_hidden_gradient(device, shape.elements(shape.model.ffn_width)),
      m_qkv_gradient(device, shape.elements(3 * shape.model.width)),
      m_scores_gradient(device, Heads(device, shape, 0).score_count()),
      m_router_scores(device, shape.elements(shape.experts)),
      m_routes(device, shape.rows()),
      m_moments(device, shape.rows()) {}

void TrainableBlock::forward(BlockTape& tape, std::span<const Bf16> in, std::span<const Bf16> weights) {
    const int width = m_shape.model.width;
    m_device.layer_norm(tape.attention_in.span(), in, part_of(weights, m_layout.attention_norm.gain),
                        part_of(weights, m_layout.attention_norm.bias));
    Linear{m_device, m_shape.rows(), width, 3 * width}.forward(tape.qkv.span(), tape.attention_in.span(),
                                                               part_of(weights, m_layout.qkv));
    attend(tape);
    Linear{m_device, m_shape.rows(), width, width}.forward(tape.middle.span(), tape.attended.span(),
                                                           part_of(weights, m_layout.attention_out));
    m_device.add(tape.middle.span(), in);
    feed_forward(tape, weights);
    m_device.add(tape.out.span(), tape.middle.span());
}

void TrainableBlock::attend(BlockTape& tape) {
    const Bf16* qkv = tape.qkv.span().data();
    for (int sequence = 0; sequence < m_shape.sequences; ++sequence) {
        const Heads heads(m_device, m_shape, sequence);
        const auto scores = tape.attention_weights.span().subspan(sequence * heads.score_count(), heads.score_count());
        heads.compare(scores, heads.third(qkv, Heads::queries), heads.third(qkv, Heads::keys));
        m_device.causal_softmax(scores, m_shape.length, heads.score_scale());
        heads.mix(heads.joined(tape.attended.span().data()), scores, heads.third(qkv, Heads::values));
    }
}

void TrainableBlock::route(BlockTape& tape, std::span<const Bf16> normed, std::span<const Bf16> weights) {
    Linear{m_device, m_shape.rows(), m_shape.model.width, m_shape.experts}.forward(m_router_scores.span(), normed,
                                                                                   part_of(weights, m_layout.router));
    m_device.argmax(m_routes.span(), m_router_scores.span());
    const auto routes = m_routes.download();

    tape.expert_starts.assign(m_shape.experts + 1, 0);
    for (const std::int32_t expert : routes)
        ++tape.expert_starts.at(expert + 1);
    std::partial_sum(tape.expert_starts.begin(), tape.expert_starts.end(), tape.expert_starts.begin());
    std::vector<int> next_place = tape.expert_starts;
    std::vector<std::int32_t> row_at_place(routes.size());
    std::vector<std::int32_t> place_of_row(routes.size());
    for (int row = 0; row < m_shape.rows(); ++row) {
        place_of_row[row] = next_place[routes[row]]++;
        row_at_place[place_of_row[row]] = row;
    }
    tape.row_at_place.upload(row_at_place);
    tape.place_of_row.upload(place_of_row);
    m_device.embed(tape.ffn_in.span(), normed, tape.row_at_place.span());
}

void TrainableBlock::feed_forward(BlockTape& tape, std::span<const Bf16> weights) {
    const int width = m_shape.model.width;
    const int ffn_width = m_shape.model.ffn_width;
    const bool routed = m_shape.experts > 1;
    const auto normed = routed ? m_branch.span() : tape.ffn_in.span();
    const auto result = routed ? m_sorted.span() : tape.out.span();
    m_device.layer_norm(normed, tape.middle.span(), part_of(weights, m_layout.ffn_norm.gain),
                        part_of(weights, m_layout.ffn_norm.bias));
    if (routed)
        route(tape, normed, weights);
    for (std::size_t expert = 0; expert < m_layout.experts.size(); ++expert) {
        const ExpertRows rows(tape, expert);
        if (rows.count == 0)
            continue;
        const ExpertSlices& slices = m_layout.experts[expert];
        const auto in = rows.of(tape.ffn_in.span(), width);
        const auto gate = rows.of(tape.gate.span(), ffn_width);
        const auto up = rows.of(tape.up.span(), ffn_width);
        const auto hidden = rows.of(tape.hidden.span(), ffn_width);
        const Linear widening{m_device, rows.count, width, ffn_width};
        widening.forward(gate, in, part_of(weights, slices.gate));
        widening.forward(up, in, part_of(weights, slices.up));
        m_device.copy(hidden, gate);
        m_device.swiglu(hidden, up);
        Linear{m_device, rows.count, ffn_width, width}.forward(rows.of(result, width), hidden,
                                                               part_of(weights, slices.down));
    }
    if (routed)
        m_device.embed(tape.out.span(), result, tape.place_of_row.span());
}

void TrainableBlock::backward(std::span<Bf16> stream_gradient, std::span<Bf16> gradients, BlockTape& tape,
                              std::span<const Bf16> in, std::span<const Bf16> weights) {
    const Backward pass{stream_gradient, gradients, tape, weights};
    feed_forward_backward(pass);
    norm_backward(pass, m_layout.ffn_norm, tape.middle.span());

    const int width = m_shape.model.width;
    const Linear out{m_device, m_shape.rows(), width, width};
    out.backward_to_matrix(part_of(gradients, m_layout.attention_out), stream_gradient, tape.attended.span());
    out.backward_to_input(m_branch.span(), stream_gradient, part_of(weights, m_layout.attention_out));
    attend_backward(tape, m_branch.span());
    const Linear qkv{m_device, m_shape.rows(), width, 3 * width};
    qkv.backward_to_matrix(part_of(gradients, m_layout.qkv), m_qkv_gradient.span(), tape.attention_in.span());
    qkv.backward_to_input(m_branch.span(), m_qkv_gradient.span(), part_of(weights, m_layout.qkv));
    norm_backward(pass, m_layout.attention_norm, in);
}

void TrainableBlock::feed_forward_backward(const Backward& pass) {
    const auto& [stream_gradient, gradients, tape, weights] = pass;
    const int width = m_shape.model.width;
    const int ffn_width = m_shape.model.ffn_width;
    const bool routed = m_shape.experts > 1;
    // When routed, an expert's rows of the input's gradient take the place of those that it has just used.
    const auto out_gradient = routed ? m_sorted.span() : stream_gradient;
    const auto in_gradient = routed ? m_sorted.span() : m_branch.span();
    if (routed) {
        m_device.embed(out_gradient, stream_gradient, tape.row_at_place.span());
        m_device.fill(part_of(gradients, m_layout.router), 0); // The choice of an expert has no gradient.
    }
    for (std::size_t expert = 0; expert < m_layout.experts.size(); ++expert) {
        const ExpertRows rows(tape, expert);
        const ExpertSlices& slices = m_layout.experts[expert];
        if (rows.count == 0) {
            for (const Slice slice : {slices.gate, slices.up, slices.down})
                m_device.fill(part_of(gradients, slice), 0);
            continue;
        }
        const auto in = rows.of(tape.ffn_in.span(), width);
        const auto gate = rows.of(tape.gate.span(), ffn_width);
        const auto up = rows.of(tape.up.span(), ffn_width);
        const auto hidden_gradient = rows.of(m_hidden_gradient.span(), ffn_width);
        const Linear narrowing{m_device, rows.count, ffn_width, width};
        narrowing.backward_to_matrix(part_of(gradients, slices.down), rows.of(out_gradient, width),
                                     rows.of(tape.hidden.span(), ffn_width));
        narrowing.backward_to_input(hidden_gradient, rows.of(out_gradient, width), part_of(weights, slices.down));
        m_device.swiglu_backward(gate, up, hidden_gradient);
        const Linear widening{m_device, rows.count, width, ffn_width};
        widening.backward_to_matrix(part_of(gradients, slices.gate), gate, in);
        widening.backward_to_matrix(part_of(gradients, slices.up), up, in);
        widening.backward_to_input(rows.of(in_gradient, width), gate, part_of(weights, slices.gate));
        widening.backward_to_input(rows.of(in_gradient, width), up, part_of(weights, slices.up), true);
    }
    if (routed)
        m_device.embed(m_branch.span(), in_gradient, tape.place_of_row.span());
}

void TrainableBlock::attend_backward(BlockTape& tape, std::span<const Bf16> attended_gradient) {
    const Bf16* qkv = tape.qkv.span().data();
    Bf16* qkv_gradient = m_qkv_gradient.span().data();
    const auto scores_gradient = m_scores_gradient.span();
    for (int sequence = 0; sequence < m_shape.sequences; ++sequence) {
        const Heads heads(m_device, m_shape, sequence);
        const auto weights = tape.attention_weights.span().subspan(sequence * heads.score_count(), heads.score_count());
        const auto out_gradient = heads.joined(attended_gradient.data());
        heads.mix(heads.third(qkv_gradient, Heads::values), weights, out_gradient, true);
        heads.compare(scores_gradient, out_gradient, heads.third(qkv, Heads::values));
        m_device.softmax_backward(scores_gradient, weights, m_shape.length, heads.score_scale());
        heads.mix(heads.third(qkv_gradient, Heads::queries), scores_gradient, heads.third(qkv, Heads::keys));
        heads.mix(heads.third(qkv_gradient, Heads::keys), scores_gradient, heads.third(qkv, Heads::queries), true);
    }
}

void TrainableBlock::norm_backward(const Backward& pass, const NormSlices& norm, std::span<const Bf16> in) {
    m_device.layer_norm_backward({.in_gradient = pass.stream_gradient,
                                  .gain_gradient = part_of(pass.gradients, norm.gain),
                                  .bias_gradient = part_of(pass.gradients, norm.bias),
                                  .out_gradient = m_branch.span(),
                                  .in = in,
                                  .gain = part_of(pass.weights, norm.gain),
                                  .scratch = m_moments.span()});
}

} // namespace nightjar::runner
