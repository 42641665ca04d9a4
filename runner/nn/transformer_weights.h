#pragma once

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

} // namespace nightjar::runner
