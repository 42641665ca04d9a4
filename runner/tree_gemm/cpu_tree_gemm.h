#pragma once

#include "runner/tree_gemm/tree_gemm.h"

namespace nightjar::runner {

/// On host memory, in the calling thread.
TreeGemmLaunch cpu_tree_gemm(const TreeGemm& product);

} // namespace nightjar::runner
