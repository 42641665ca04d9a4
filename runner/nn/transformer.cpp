#include "runner/nn/transformer.h"

#include "runner/nn/random_stream.h"

#include <cmath>

namespace nightjar::runner {

std::size_t parameter_count(const TransformerShape& shape) {
    const std::size_t width = shape.width;
    const std::size_t per_block = width * (4 * width + std::size_t{3} * shape.ffn_width + 4);
    return shape.vocabulary * width + shape.blocks * per_block + 2 * width;
}

TransformerWeights draw_weights(const TransformerShape& shape, std::uint32_t seed) {
    TransformerWeights weights{shape};
    weights.values.reserve(parameter_count(shape));
    const auto append = [&values = weights.values](const std::vector<Bf16>& tensor) {
        const Slice slice{values.size(), tensor.size()};
        values.insert(values.end(), tensor.begin(), tensor.end());
        return slice;
    };
    const std::size_t width = shape.width;
    const auto append_norm = [&] {
        return NormSlices{append(std::vector(width, narrow(1))), append(std::vector(width, narrow(0)))};
    };

    // The order of the draws is the nightly's. A braced list is evaluated from left to right.
    RandomStream stream(seed);
    weights.layout.embedding = append(stream.normal(shape.vocabulary * width));
    for (int block = 0; block < shape.blocks; ++block) {
        weights.layout.blocks.push_back({.attention_norm = append_norm(),
                                         .qkv = append(stream.matrix(3 * shape.width, shape.width)),
                                         .attention_out = append(stream.matrix(shape.width, shape.width)),
                                         .ffn_norm = append_norm(),
                                         .gate = append(stream.matrix(shape.ffn_width, shape.width)),
                                         .up = append(stream.matrix(shape.ffn_width, shape.width)),
                                         .down = append(stream.matrix(shape.width, shape.ffn_width))});
    }
    weights.layout.final_norm = append_norm();
    return weights;
}

namespace {

Buffer<Bf16> rows_of(Device& device, int rows, int columns) {
    return {device, static_cast<std::size_t>(rows) * static_cast<std::size_t>(columns)};
}

} // namespace

Activations::Activations(Device& device, const TransformerShape& shape, int sequence_count, int sequence_length)
    : sequences(sequence_count),
      length(sequence_length),
      tokens(device, rows()),
      stream(rows_of(device, rows(), shape.width)),
      normed(rows_of(device, rows(), shape.width)),
      qkv(rows_of(device, rows(), 3 * shape.width)),
      scores(rows_of(device, rows(), shape.heads * length)),
      attended(rows_of(device, rows(), shape.width)),
      gate(rows_of(device, rows(), shape.ffn_width)),
      up(rows_of(device, rows(), shape.ffn_width)),
      branch(rows_of(device, rows(), shape.width)),
      logits(rows_of(device, rows(), shape.vocabulary)) {}

std::size_t Activations::bytes_needed(const TransformerShape& shape, int sequences, int length) {
    const int columns = 7 * shape.width + shape.heads * length + 2 * shape.ffn_width + shape.vocabulary;
    return (sizeof(std::int32_t) + sizeof(Bf16) * columns) * sequences * length;
}

Transformer::Transformer(Device& device, const TransformerWeights& weights)
    : m_device(device), m_shape(weights.shape), m_layout(weights.layout), m_parameters(device, weights.values) {}

void Transformer::forward(Activations& pass) const {
    m_device.embed(pass.stream.span(), parameter(m_layout.embedding), pass.tokens.span());
    for (const BlockSlices& block : m_layout.blocks) {
        attend(block, pass);
        feed_forward(block, pass);
    }
    normalize(m_layout.final_norm, pass);
    project(pass.logits, pass.normed, m_layout.embedding, pass.rows());
}

void Transformer::attend(const BlockSlices& block, Activations& pass) const {
    const int width = m_shape.width;
    const int head_size = width / m_shape.heads;
    const int all_heads = pass.sequences * m_shape.heads;
    const int position_stride = pass.sequences * width;
    const std::int64_t third = std::int64_t{pass.rows()} * width;
    const std::int64_t scores_per_head = std::int64_t{pass.length} * pass.length;
    Bf16* const qkv = pass.qkv.span().data();
    Bf16* const scores = pass.scores.span().data();

    normalize(block.attention_norm, pass);
    // A batch of three, so that Q, K and V each come out whole.
    m_device.matmul({.m = pass.rows(),
                     .n = width,
                     .k = width,
                     .batch = 3,
                     .a = {pass.normed.span().data(), width, 0},
                     .b = {parameter(block.qkv).data(), width, std::int64_t{width} * width},
                     .c = {qkv, width, third},
                     .transpose_b = true});
    m_device.matmul({.m = pass.length,
                     .n = pass.length,
                     .k = head_size,
                     .batch = all_heads,
                     .a = {qkv, position_stride, head_size},
                     .b = {qkv + third, position_stride, head_size},
                     .c = {scores, pass.length, scores_per_head},
                     .transpose_b = true});
    m_device.causal_softmax(pass.scores.span(), pass.length, 1 / std::sqrt(static_cast<float>(head_size)));
    m_device.matmul({.m = pass.length,
                     .n = head_size,
                     .k = pass.length,
                     .batch = all_heads,
                     .a = {scores, pass.length, scores_per_head},
                     .b = {qkv + 2 * third, position_stride, head_size},
                     .c = {pass.attended.span().data(), position_stride, head_size}});
    project(pass.branch, pass.attended, block.attention_out, pass.rows());
    m_device.add(pass.stream.span(), pass.branch.span());
}

void Transformer::feed_forward(const BlockSlices& block, Activations& pass) const {
    normalize(block.ffn_norm, pass);
    project(pass.gate, pass.normed, block.gate, pass.rows());
    project(pass.up, pass.normed, block.up, pass.rows());
    m_device.swiglu(pass.gate.span(), pass.up.span());
    project(pass.branch, pass.gate, block.down, pass.rows());
    m_device.add(pass.stream.span(), pass.branch.span());
}

void Transformer::normalize(const NormSlices& norm, Activations& pass) const {
    m_device.layer_norm(pass.normed.span(), pass.stream.span(), parameter(norm.gain), parameter(norm.bias));
}

void Transformer::project(Buffer<Bf16>& out, const Buffer<Bf16>& in, Slice matrix, int rows) const {
    const auto inputs = static_cast<int>(in.span().size() / rows);
    const auto outputs = static_cast<int>(out.span().size() / rows);
    m_device.matmul({.m = rows,
                     .n = outputs,
                     .k = inputs,
                     .a = {in.span().data(), inputs},
                     .b = {parameter(matrix).data(), inputs},
                     .c = {out.span().data(), outputs},
                     .transpose_b = true});
}

std::span<const Bf16> Transformer::parameter(Slice slice) const {
    return m_parameters.span().subspan(slice.offset, slice.size);
}

} // namespace nightjar::runner
