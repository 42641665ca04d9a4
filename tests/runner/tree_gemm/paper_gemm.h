#pragma once

// The tree GEMM as its definition reads, one output at a time. It shares no arithmetic with the kernels.

#include <cstdint>
#include <vector>

namespace nightjar::runner::paper {

/// Row-major, of values that BF16 holds.
struct Grid {
    int rows = 0;
    int columns = 0;
    std::vector<float> values = std::vector<float>(static_cast<std::size_t>(rows) * static_cast<std::size_t>(columns));

    static Grid normal(int rows, int columns, std::uint32_t seed);
    /// From -15 to 15, so that FP32 sums a leaf exactly in any order, while the nodes still round.
    static Grid integers(int rows, int columns, std::uint32_t seed);

    float& at(int row, int column) { return values[index(row, column)]; }
    float at(int row, int column) const { return values[index(row, column)]; }
    Grid transposed() const;
    Grid part(int first_row, int row_count, int first_column, int column_count) const;

private:
    std::size_t index(int row, int column) const {
        return static_cast<std::size_t>(row) * static_cast<std::size_t>(columns) + static_cast<std::size_t>(column);
    }
};

/// The number of places where the bits differ. Throws if the shapes do.
int differing(const Grid& first, const Grid& second);

/// Rounded to BF16.
Grid sum(const Grid& first, const Grid& second);

Grid tree_product(const Grid& a, const Grid& b, int leaf_width);

/// The relative L2 error of `c` against A B in FP64.
double product_error(const Grid& a, const Grid& b, const Grid& c);

} // namespace nightjar::runner::paper
