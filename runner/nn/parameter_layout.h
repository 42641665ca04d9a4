#pragma once

#include "runner/nn/random_stream.h"
#include "runner/nn/transformer_weights.h"

#include <span>
#include <string>
#include <vector>

namespace nightjar::runner {

enum class Initial { normal, uniform, ones, zeros };

struct ParameterTensor {
    std::string name;
    Slice slice; ///< Within its unit.
    Initial initial;
    int inputs; ///< Sets the range of `Initial::uniform`.
};

/// Tensors that are gathered and reduced as one, such as a block's. They lie in the order of their draws.
struct ParameterUnit {
    std::string name;
    bool resident = false; ///< Needed at both ends of a pass, so it does not share its room with the other units.
    std::vector<ParameterTensor> tensors{};
    std::size_t size = 0;

    Slice add(std::string tensor_name, int rows, int columns, Initial initial);
    /// Stored [outputs, inputs].
    Slice add_matrix(std::string tensor_name, int outputs, int inputs);
    NormSlices add_norm(const std::string& norm_name, int width);

    /// The untrained values, into the first `size` of `values`.
    void draw(RandomStream& stream, std::span<Bf16> values) const;
};

using ParameterLayout = std::vector<ParameterUnit>;

std::size_t parameter_count(const ParameterLayout& layout);

template <typename T>
std::span<T> part_of(std::span<T> values, Slice slice) {
    return values.subspan(slice.offset, slice.size);
}

} // namespace nightjar::runner
