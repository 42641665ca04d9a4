#include "runner/nn/transformer_weights.h"

#include "runner/nn/random_stream.h"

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

} // namespace nightjar::runner
