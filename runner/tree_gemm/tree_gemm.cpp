#include "runner/tree_gemm/tree_gemm.h"

#include <fmt/core.h>

#include <stdexcept>

namespace nightjar::runner {

int leaf_count(const TreeGemm& product) {
    return (product.k - 1) / product.leaf_width + 1;
}

void require_valid(const TreeGemm& product) {
    const auto require = [&](bool holds, std::string_view demand) {
        if (!holds)
            throw std::invalid_argument(fmt::format("the tree GEMM with M={}, K={}, N={} and leaves of {} needs {}",
                                                    product.m, product.k, product.n, product.leaf_width, demand));
    };
    require(product.m > 0 && product.n > 0 && product.k > 0 && product.leaf_width > 0, "positive sizes");
    require(product.a.row_stride >= (product.transpose_a ? product.m : product.k) &&
                product.b.row_stride >= (product.transpose_b ? product.k : product.n) &&
                product.c.row_stride >= product.n,
            "strides that hold a whole row");
    if (constexpr int most_leaves = 1 << deepest_tree; leaf_count(product) > most_leaves)
        require(false, fmt::format("at most {} leaves", most_leaves));
}

} // namespace nightjar::runner
