#pragma once

#include "runner/backends/buffer.h"
#include "runner/base/bf16.h"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace nightjar::runner {

struct TransformerShape {
    int vocabulary = 0;
    int width = 0;
    int heads = 0;
    int ffn_width = 0;
    int blocks = 0;
};

/// Where one parameter tensor lies in the flat array of all of them.
struct Slice {
    std::size_t offset = 0;
    std::size_t size = 0;
};

struct NormSlices {
    Slice gain;
    Slice bias;
};

/// Matrices are stored [outputs, inputs].
struct BlockSlices {
    NormSlices attention_norm;
    Slice qkv;
    Slice attention_out;
    NormSlices ffn_norm;
    Slice gate;
    Slice up;
    Slice down;
};

struct TransformerLayout {
    Slice embedding; ///< Also the output head.
    std::vector<BlockSlices> blocks;
    NormSlices final_norm;
};

/// The untrained model on the host. One flat array makes one upload, and each block is a contiguous part of it.
struct TransformerWeights {
    TransformerShape shape;
    TransformerLayout layout{};
    std::vector<Bf16> values{};
};

std::size_t parameter_count(const TransformerShape& shape);

TransformerWeights draw_weights(const TransformerShape& shape, std::uint32_t seed);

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
