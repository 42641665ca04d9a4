#pragma once

#include "runner/tree_gemm/tree_gemm.h"

namespace nightjar::runner {

/// Queues it on the default stream, with the arithmetic of `cpu_tree_gemm`.
TreeGemmLaunch portable_tree_gemm(const TreeGemm& product);

} // namespace nightjar::runner
