#include "runner/nn/parameter_layout.h"

#include <algorithm>

namespace nightjar::runner {

Slice ParameterUnit::add(std::string tensor_name, int rows, int columns, Initial initial) {
    const Slice slice{size, static_cast<std::size_t>(rows) * static_cast<std::size_t>(columns)};
    tensors.push_back({std::move(tensor_name), slice, initial, columns});
    size += slice.size;
    return slice;
}

Slice ParameterUnit::add_matrix(std::string tensor_name, int outputs, int inputs) {
    return add(std::move(tensor_name), outputs, inputs, Initial::uniform);
}

NormSlices ParameterUnit::add_norm(const std::string& norm_name, int width) {
    return {add(norm_name + ".gain", 1, width, Initial::ones), add(norm_name + ".bias", 1, width, Initial::zeros)};
}

void ParameterUnit::draw(RandomStream& stream, std::span<Bf16> values) const {
    for (const ParameterTensor& tensor : tensors) {
        const auto part = part_of(values, tensor.slice);
        switch (tensor.initial) {
        case Initial::normal: stream.fill_normal(part); break;
        case Initial::uniform: stream.fill_uniform(part, tensor.inputs); break;
        case Initial::ones: std::ranges::fill(part, narrow(1)); break;
        case Initial::zeros: std::ranges::fill(part, narrow(0)); break;
        }
    }
}

std::size_t parameter_count(const ParameterLayout& layout) {
    std::size_t count = 0;
    for (const ParameterUnit& unit : layout)
        count += unit.size;
    return count;
}

} // namespace nightjar::runner
