#include "runner/tree_gemm/cpu_tree_gemm.h"

#include "runner/tree_gemm/operand.h"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace nightjar::runner {
namespace {

/// Neighbouring columns are summed side by side, which vectorises without reordering any sum.
constexpr int panel_columns = 32;
using PanelRow = std::array<float, panel_columns>;

PanelRow sum_leaf(std::span<const float> row, std::span<const PanelRow> panel) {
    PanelRow sums{};
    for (std::size_t k = 0; k < row.size(); ++k) {
        for (std::size_t column = 0; column < sums.size(); ++column)
            sums[column] += row[k] * panel[k][column];
    }
    return sums;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than `deepest_tree`
PanelRow sum_subtree(std::span<const float> row, std::span<const PanelRow> panel, std::size_t leaf_width) {
    const std::size_t leaves = (row.size() + leaf_width - 1) / leaf_width;
    PanelRow sums{};
    if (leaves == 1) {
        sums = sum_leaf(row, panel);
    } else {
        const std::size_t cut = leaves / 2 * leaf_width;
        sums = sum_subtree(row.first(cut), panel.first(cut), leaf_width);
        const PanelRow right = sum_subtree(row.subspan(cut), panel.subspan(cut), leaf_width);
        for (std::size_t column = 0; column < sums.size(); ++column)
            sums[column] += right[column];
    }
    for (float& sum : sums)
        sum = round_to_bf16(sum);
    return sums;
}

} // namespace

TreeGemmLaunch cpu_tree_gemm(const TreeGemm& product) {
    require_valid(product);
    const GemmOperand a = rows_of_a(product);
    const GemmOperand b = columns_of_b(product);
    const auto depth = static_cast<std::size_t>(product.k);
    std::vector<float> row(depth);
    std::vector<PanelRow> panel(depth);
    for (int first = 0; first < product.n; first += panel_columns) {
        const auto columns = static_cast<std::size_t>(std::min(panel_columns, product.n - first));
        for (std::size_t k = 0; k < depth; ++k) {
            for (std::size_t column = 0; column < columns; ++column)
                panel[k][column] = widen(b.at(first + static_cast<int>(column), static_cast<int>(k)));
        }
        for (int i = 0; i < product.m; ++i) {
            for (std::size_t k = 0; k < depth; ++k)
                row[k] = widen(a.at(i, static_cast<int>(k)));
            const PanelRow sums = sum_subtree(row, panel, static_cast<std::size_t>(product.leaf_width));
            Bf16* out = product.c.data + std::int64_t{i} * product.c.row_stride + first;
            std::ranges::transform(std::span(sums).first(columns), out, narrow);
        }
    }
    return {.tensor_cores = false, .description = "scalar, on the CPU"};
}

} // namespace nightjar::runner
