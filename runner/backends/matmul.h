#pragma once

#include "runner/base/bf16.h"

#include <cstdint>

namespace nightjar::runner {

/// A batch of row-major matrices in device memory. Strides count elements.
template <typename Element>
struct Matrices {
    Element* data = nullptr;
    int row_stride = 0;
    std::int64_t batch_stride = 0;
};

/// C[m, n] = A[m, k] B[k, n] for each matrix of the batch, summed in FP32 and rounded once.
struct Matmul {
    int m = 0;
    int n = 0;
    int k = 0;
    int batch = 1;
    Matrices<const Bf16> a;
    Matrices<const Bf16> b;
    Matrices<Bf16> c;
    bool transpose_b = false; ///< B is stored [n, k].
    bool transpose_a = false; ///< A is stored [k, m].
    bool accumulate = false;  ///< What C held is one more term of the sum.
};

} // namespace nightjar::runner
