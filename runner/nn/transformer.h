#pragma once

#include "runner/backends/buffer.h"
#include "runner/nn/transformer_weights.h"

namespace nightjar::runner {

/// The memory of one forward pass over `sequences` x `length` tokens.
///
/// Every tensor is laid out [position, sequence, ...]. The heads of all sequences then lie at one stride, so that
/// attention is two batched products with no reshuffling, and the last position's logits are contiguous.
struct Activations {
    Activations(Device& device, const TransformerShape& shape, int sequence_count, int sequence_length);

    static std::size_t bytes_needed(const TransformerShape& shape, int sequences, int length);

    int rows() const { return sequences * length; }
    std::span<const Bf16> last_logits() const { return logits.span().last(logits.span().size() / length); }

    int sequences;
    int length;
    Buffer<std::int32_t> tokens; ///< The input.
    Buffer<Bf16> stream;         ///< The residual stream, x.
    Buffer<Bf16> normed;
    Buffer<Bf16> qkv;
    Buffer<Bf16> scores;
    Buffer<Bf16> attended;
    Buffer<Bf16> gate;
    Buffer<Bf16> up;
    Buffer<Bf16> branch; ///< What attention or the feed-forward layer adds to the stream.
    Buffer<Bf16> logits; ///< The output.
};

/// The nightly's decoder: pre-norm blocks of causal attention and SwiGLU, a tied head, no position encoding.
class Transformer {
public:
    Transformer(Device& device, const TransformerWeights& weights);

    /// Queues the pass from `pass.tokens` to `pass.logits`, and does not wait for it.
    void forward(Activations& pass) const;

private:
    void attend(const BlockSlices& block, Activations& pass) const;
    void feed_forward(const BlockSlices& block, Activations& pass) const;
    void normalize(const NormSlices& norm, Activations& pass) const;
    void project(Buffer<Bf16>& out, const Buffer<Bf16>& in, Slice matrix, int rows) const;
    std::span<const Bf16> parameter(Slice slice) const;

    Device& m_device;
    TransformerShape m_shape;
    TransformerLayout m_layout;
    Buffer<Bf16> m_parameters;
};

} // namespace nightjar::runner
