#pragma once

#include "runner/kernel_checks/matrices/device_matrix.h"
#include "runner/tree_gemm/tree_gemm.h"

#include <optional>

namespace nightjar::runner {

enum class LeafKind { narrow, wide };

/// As --leaf has them.
constexpr auto names_of(LeafKind) {
    return std::to_array<std::string_view>({"32", "wide"});
}

/// For a product whose unsharded depth is `k`. A wide leaf is never the narrower one.
constexpr int width_of(LeafKind leaf, int k) {
    return leaf == LeafKind::wide && wide_leaf(k) > narrow_leaf ? wide_leaf(k) : narrow_leaf;
}

/// The tree GEMM or the vendor's library, behind one call.
struct Multiplier {
    Device& device;
    std::optional<LeafKind> leaf{}; ///< Unset: the vendor's library, which may split K as it likes.
    bool portable = false;

    /// Queues dense `out` = `a` x `b`, which may be a shard of a product of depth `unsharded_k`.
    TreeGemmLaunch multiply_into(Bf16* out, const Factor& a, const Factor& b, int unsharded_k) const;
};

} // namespace nightjar::runner
