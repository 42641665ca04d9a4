#include "runner/diff/residual.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

namespace nightjar::runner {

std::optional<std::string> explain_residual(const MatrixView& output, std::size_t row, const DeclaredProduct& product) {
    // With fewer columns, some range would fit by chance.
    constexpr std::size_t fewest_columns = 16;
    constexpr std::size_t most_columns = 256;
    constexpr double unexplained_share = 0.05;
    if (output.columns < fewest_columns)
        return std::nullopt;

    // A binary heap: node 1 is all of K, and node `leaves` + k is one term.
    const std::size_t depth = product.lhs.columns;
    const std::size_t leaves = std::bit_ceil(depth);
    std::vector<double> sums(2 * leaves);
    std::vector<double> squares(2 * leaves);
    std::vector<double> overlaps(2 * leaves);
    double residual_squares = 0;
    const std::size_t step = (output.columns + most_columns - 1) / most_columns;
    for (std::size_t column = 0; column < output.columns; column += step) {
        for (std::size_t k = 0; k < depth; ++k)
            sums[leaves + k] = product.scale * product.lhs.at(row, k) * product.rhs.at(k, column);
        for (std::size_t node = leaves - 1; node > 0; --node)
            sums[node] = sums[2 * node] + sums[2 * node + 1];
        const double residual = output.at(row, column) - sums[1];
        residual_squares += residual * residual;
        for (std::size_t node = 1; node < sums.size(); ++node) {
            squares[node] += sums[node] * sums[node];
            overlaps[node] += sums[node] * residual;
        }
    }

    std::size_t best = 0;
    double least_left = unexplained_share * residual_squares;
    for (std::size_t node = sums.size() - 1; node > 0; --node) {
        const double left = residual_squares - 2 * std::abs(overlaps[node]) + squares[node];
        if (left < least_left) {
            best = node;
            least_left = left;
        }
    }
    if (best == 0)
        return std::nullopt;
    const std::size_t length = leaves / std::bit_floor(best);
    const std::size_t first = best * length - leaves;
    const std::size_t last = std::min(first + length, depth) - 1;
    return fmt::format("{} {}",
                       first == last ? fmt::format("k = {} was", first) : fmt::format("k = {}-{} were", first, last),
                       overlaps[best] < 0 ? "left out" : "added twice");
}

} // namespace nightjar::runner
