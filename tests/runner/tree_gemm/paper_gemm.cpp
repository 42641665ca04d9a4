#include "tests/runner/tree_gemm/paper_gemm.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <stdexcept>

namespace nightjar::runner::paper {
namespace {

float to_eight_bits(double value) {
    int exponent = 0;
    const double fraction = std::frexp(value, &exponent);
    return static_cast<float>(std::ldexp(std::nearbyint(fraction * 256), exponent - 8));
}

// NOLINTNEXTLINE(misc-no-recursion): the definition is recursive
float halve(const std::vector<float>& leaves, std::size_t first, std::size_t count) {
    if (count == 1)
        return leaves[first];
    const std::size_t left = count / 2;
    return to_eight_bits(static_cast<double>(halve(leaves, first, left)) + halve(leaves, first + left, count - left));
}

template <typename Value>
Grid grid_of(int rows, int columns, Value value) {
    Grid grid{rows, columns};
    for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < columns; ++column)
            grid.at(row, column) = value(row, column);
    }
    return grid;
}

template <typename Distribution>
Grid drawn(int rows, int columns, std::uint32_t seed, Distribution distribution) {
    std::mt19937 generator(seed);
    return grid_of(rows, columns, [&](int, int) { return to_eight_bits(distribution(generator)); });
}

} // namespace

Grid Grid::normal(int rows, int columns, std::uint32_t seed) {
    return drawn(rows, columns, seed, std::normal_distribution<double>());
}

Grid Grid::integers(int rows, int columns, std::uint32_t seed) {
    return drawn(rows, columns, seed, std::uniform_int_distribution<int>(-15, 15));
}

Grid Grid::transposed() const {
    return grid_of(columns, rows, [this](int i, int j) { return at(j, i); });
}

Grid Grid::part(int first_row, int row_count, int first_column, int column_count) const {
    return grid_of(row_count, column_count, [&](int i, int j) { return at(first_row + i, first_column + j); });
}

int differing(const Grid& first, const Grid& second) {
    if (first.rows != second.rows || first.columns != second.columns)
        throw std::invalid_argument("the shapes differ");
    int count = 0;
    for (std::size_t i = 0; i < first.values.size(); ++i)
        count += std::bit_cast<int>(first.values[i]) == std::bit_cast<int>(second.values[i]) ? 0 : 1;
    return count;
}

Grid sum(const Grid& first, const Grid& second) {
    return grid_of(first.rows, first.columns,
                   [&](int i, int j) { return to_eight_bits(static_cast<double>(first.at(i, j)) + second.at(i, j)); });
}

Grid tree_product(const Grid& a, const Grid& b, int leaf_width) {
    return grid_of(a.rows, b.columns, [&](int row, int column) {
        std::vector<float> leaves;
        for (int first = 0; first < a.columns; first += leaf_width) {
            float leaf = 0;
            for (int k = first; k < std::min(first + leaf_width, a.columns); ++k)
                leaf += a.at(row, k) * b.at(k, column);
            leaves.push_back(to_eight_bits(leaf));
        }
        return halve(leaves, 0, leaves.size());
    });
}

double product_error(const Grid& a, const Grid& b, const Grid& c) {
    double errors = 0;
    double magnitudes = 0;
    for (int row = 0; row < c.rows; ++row) {
        for (int column = 0; column < c.columns; ++column) {
            double exact = 0;
            for (int k = 0; k < a.columns; ++k)
                exact += static_cast<double>(a.at(row, k)) * b.at(k, column);
            errors += std::pow(c.at(row, column) - exact, 2);
            magnitudes += exact * exact;
        }
    }
    return std::sqrt(errors / magnitudes);
}

} // namespace nightjar::runner::paper
