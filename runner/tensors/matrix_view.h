#pragma once

#include "runner/base/bf16.h"
#include "runner/tensors/dtype.h"

#include <cstring>

namespace nightjar::runner {

/// A matrix in host memory that someone else owns. Strides count elements.
struct MatrixView {
    const void* data = nullptr;
    Dtype dtype = Dtype::bf16;
    std::size_t rows = 0;
    std::size_t columns = 0;
    std::size_t row_stride = columns;
    std::size_t column_stride = 1;

    std::size_t size() const { return rows * columns; }
    MatrixView transposed() const { return {data, dtype, columns, rows, column_stride, row_stride}; }

    std::uint32_t bits(std::size_t row, std::size_t column) const {
        const std::size_t index = row * row_stride + column * column_stride;
        return dtype == Dtype::fp32 ? load<std::uint32_t>(index) : load<std::uint16_t>(index);
    }
    float at(std::size_t row, std::size_t column) const {
        const std::uint32_t raw = bits(row, column);
        return dtype == Dtype::bf16 ? widen({static_cast<std::uint16_t>(raw)}) : decode(dtype, raw);
    }

private:
    template <typename Word>
    Word load(std::size_t index) const {
        Word word = 0;
        std::memcpy(&word, static_cast<const std::byte*>(data) + index * sizeof word, sizeof word);
        return word;
    }
};

/// Row-major and dense.
inline MatrixView view_of(const Bf16* data, std::size_t rows, std::size_t columns) {
    return {data, Dtype::bf16, rows, columns};
}

inline MatrixView view_of(const float* data, std::size_t rows, std::size_t columns) {
    return {data, Dtype::fp32, rows, columns};
}

} // namespace nightjar::runner
