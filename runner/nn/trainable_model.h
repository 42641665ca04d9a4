#pragma once

#include "runner/nn/parameters.h"

#include <functional>
#include <string_view>

namespace nightjar::runner {

/// A model, with the batch that it is trained on. Tensors are laid out [sequence, position, ...].
struct TrainingShape {
    TransformerShape model; ///< The MLP uses the vocabulary, the width, and `blocks` for its hidden layers.
    int sequences = 1;
    int length = 0;
    int experts = 1;

    int rows() const { return sequences * length; }
    std::size_t elements(int columns) const { return static_cast<std::size_t>(rows()) * columns; }
};

struct Batch {
    std::vector<std::int32_t> tokens;
    std::vector<std::int32_t> targets;
};

/// Is shown tensors in device memory as a pass makes them.
using Probe = std::function<void(std::string_view layer, std::string_view tensor, std::span<Bf16> values)>;

/// Predicts a token at each position, with mean cross-entropy as its loss. Only `load` and `loss` wait for the device.
class TrainableModel {
public:
    TrainableModel(Device& device, const TrainingShape& shape, ParameterLayout layout, const Distribution& distribution,
                   std::uint32_t seed)
        : m_device(device),
          m_shape(shape),
          m_parameters(device, std::move(layout), distribution, seed),
          m_tokens(device, shape.rows()),
          m_logits(device, shape.elements(shape.model.vocabulary)),
          m_logits_gradient(device, shape.elements(shape.model.vocabulary)),
          m_targets(device, shape.rows()),
          m_losses(device, shape.rows()) {}
    virtual ~TrainableModel() = default;

    Parameters& parameters() { return m_parameters; }
    std::span<const Bf16> logits() const { return m_logits.span(); }
    void set_probe(Probe probe) { m_probe = std::move(probe); }

    void load(const Batch& batch) {
        m_tokens.upload(batch.tokens);
        m_targets.upload(batch.targets);
    }

    void forward() {
        compute_logits();
        show("head", "logits", m_logits.span());
        m_device.cross_entropy(m_losses.span(), m_logits_gradient.span(), m_logits.span(), m_targets.span());
    }

    /// This rank's own, in the last forward pass.
    float loss() { return m_device.sum(m_losses.span()) / static_cast<float>(m_shape.rows()); }

    /// Once after each forward pass. Replaces every gradient by its mean over the ranks.
    void backward() {
        compute_gradients();
        m_parameters.finish_reducing();
    }

protected:
    virtual void compute_logits() = 0;
    virtual void compute_gradients() = 0;

    void show(std::string_view layer, std::string_view tensor, std::span<Bf16> values) const {
        if (m_probe)
            m_probe(layer, tensor, values);
    }

    Device& m_device;
    TrainingShape m_shape;
    Parameters m_parameters;
    Buffer<std::int32_t> m_tokens;
    Buffer<Bf16> m_logits;
    Buffer<Bf16> m_logits_gradient;

private:
    Buffer<std::int32_t> m_targets;
    Buffer<float> m_losses;
    Probe m_probe;
};

using ModelFactory = std::unique_ptr<TrainableModel>(Device&, const TrainingShape&, const Distribution&,
                                                     std::uint32_t seed);

/// An embedding, hidden layers with bias and GELU, and an untied head with bias.
ParameterLayout mlp_layout(const TrainingShape& shape);
ModelFactory make_trainable_mlp;

/// The decoder of nn/transformer.h, with top-1 experts if there are several.
ParameterLayout transformer_layout(const TrainingShape& shape);
ModelFactory make_trainable_transformer;

struct ExpertSlices {
    Slice gate;
    Slice up;
    Slice down;
};

/// One transformer block's tensors, and where they lie in its unit.
struct BlockLayout {
    explicit BlockLayout(const TrainingShape& shape);

    ParameterUnit unit{};
    NormSlices attention_norm;
    Slice qkv;
    Slice attention_out;
    NormSlices ffn_norm;
    Slice router; ///< Empty with one expert.
    std::vector<ExpertSlices> experts;
};

/// What a block's forward pass leaves for its backward pass, which uses it up.
struct BlockTape {
    BlockTape(Device& device, const TrainingShape& shape);

    static std::size_t bytes_needed(const TrainingShape& shape);

    Buffer<Bf16> attention_in;
    Buffer<Bf16> qkv;
    Buffer<Bf16> attention_weights;
    Buffer<Bf16> attended;
    Buffer<Bf16> middle; ///< The residual stream between attention and the feed-forward layer.
    Buffer<Bf16> out;
    // The rows of these four are sorted by expert.
    Buffer<Bf16> ffn_in;
    Buffer<Bf16> gate;
    Buffer<Bf16> up;
    Buffer<Bf16> hidden;
    Buffer<std::int32_t> row_at_place; ///< The sorting, and its inverse.
    Buffer<std::int32_t> place_of_row;
    std::vector<int> expert_starts; ///< Each expert's first place, and then the end.
};

/// The arithmetic of a block and its scratch memory. One serves all blocks of a model.
class TrainableBlock {
public:
    TrainableBlock(Device& device, const TrainingShape& shape);

    /// The result is `tape.out`. With several experts it waits for the device, to learn the routes.
    void forward(BlockTape& tape, std::span<const Bf16> in, std::span<const Bf16> weights);

    /// Turns `stream_gradient` from the gradient of the output into that of the input, and sets all of `gradients`.
    void backward(std::span<Bf16> stream_gradient, std::span<Bf16> gradients, BlockTape& tape, std::span<const Bf16> in,
                  std::span<const Bf16> weights);

private:
    /// What one backward pass works on.
    struct Backward {
        std::span<Bf16> stream_gradient;
        std::span<Bf16> gradients;
        BlockTape& tape;
        std::span<const Bf16> weights;
    };

    void attend(BlockTape& tape);
    void route(BlockTape& tape, std::span<const Bf16> normed, std::span<const Bf16> weights);
    void feed_forward(BlockTape& tape, std::span<const Bf16> weights);
    void feed_forward_backward(const Backward& pass);
    void attend_backward(BlockTape& tape, std::span<const Bf16> attended_gradient);
    void norm_backward(const Backward& pass, const NormSlices& norm, std::span<const Bf16> in);

    Device& m_device;
    TrainingShape m_shape;
    BlockLayout m_layout;
    Buffer<Bf16> m_branch; ///< In row order: a branch's result, or the gradient of its input.
    Buffer<Bf16> m_sorted; ///< The same, sorted by expert.
    Buffer<Bf16> m_hidden_gradient;
    Buffer<Bf16> m_qkv_gradient;
    Buffer<Bf16> m_scores_gradient; ///< Of one sequence.
    Buffer<Bf16> m_router_scores;
    Buffer<std::int32_t> m_routes;
    Buffer<RowMoments> m_moments;
};

} // namespace nightjar::runner
