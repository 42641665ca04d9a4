#pragma once

#include "runner/base/bf16.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace nightjar::runner {

enum class Dtype { bf16, fp16, fp32 };

constexpr auto names_of(Dtype) {
    return std::to_array<std::string_view>({"bf16", "fp16", "fp32"});
}

constexpr std::size_t bytes_of(Dtype dtype) {
    return dtype == Dtype::fp32 ? 4 : 2;
}

/// For sentences: "BF16".
constexpr std::string_view label_of(Dtype dtype) {
    return std::to_array<std::string_view>({"BF16", "FP16", "FP32"}).at(static_cast<std::size_t>(dtype));
}

/// Rounding to nearest changes a normal value by at most this share of it.
double unit_roundoff(Dtype dtype);
double smallest_normal(Dtype dtype);
double largest_finite(Dtype dtype);

/// The gap between the values around `value`; at a power of two, the wider one.
double spacing_at(Dtype dtype, double value);

/// Exact: FP32 holds every value of the other two.
float decode(Dtype dtype, std::uint32_t bits);

/// To nearest, ties to even, in one step; to infinity beyond the range.
double round_to(Dtype dtype, double value);

/// The steps from one finite value to another. The two zeros are one value.
std::uint64_t ulp_distance(Dtype dtype, std::uint32_t first_bits, std::uint32_t second_bits);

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
