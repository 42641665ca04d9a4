#pragma once

#include "runner/nn/trainable_model.h"

namespace nightjar::runner {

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
