#pragma once

#include "runner/backends/matmul.h"

#include <string>
#include <vector>

namespace nightjar::runner {

/// BF16 products through OpenBLAS's FP32 routine, as distributions build it without the BF16 one. The result is the
/// same: a product of two BF16 values is exact in FP32.
class OpenBlas {
public:
    OpenBlas();

    static std::string version();
    /// For the whole process.
    static void limit_threads(int most);
    void multiply(const Matmul& product);

private:
    std::vector<float> m_a;
    std::vector<float> m_b;
    std::vector<float> m_c;
};

} // namespace nightjar::runner
