#include "runner/backends/cpu/cpu_device.h"
#include "runner/base/host.h"
#include "runner/base/vocabulary.h"

#include <cblas.h>

#include <algorithm>
#include <cstddef>
#include <sstream>

namespace nightjar::runner {
namespace {

/// B is widened this many columns at a time, so that the FP32 copy stays in cache.
constexpr int panel_columns = 256;

void widen_matrix(std::vector<float>& wide, const Bf16* matrix, std::ptrdiff_t rows, std::ptrdiff_t columns,
                  std::ptrdiff_t row_stride) {
    wide.resize(std::max(wide.size(), static_cast<std::size_t>(rows * columns)));
    for (std::ptrdiff_t row = 0; row < rows; ++row)
        std::transform(matrix + row * row_stride, matrix + row * row_stride + columns, wide.data() + row * columns,
                       widen);
}

void narrow_matrix(Bf16* matrix, const float* wide, std::ptrdiff_t rows, std::ptrdiff_t columns,
                   std::ptrdiff_t row_stride) {
    for (std::ptrdiff_t row = 0; row < rows; ++row)
        std::transform(wide + row * columns, wide + (row + 1) * columns, matrix + row * row_stride, narrow);
}

} // namespace

OpenBlas::OpenBlas() {
    // OpenBLAS maps a work area for each of its threads, and retries for ever if it cannot. Making that happen now,
    // while we know that there is room, keeps a lack of memory from looking like a hang.
    if (free_address_space_bytes() < openblas_work_area_bytes * openblas_get_num_threads())
        throw OutOfMemory("the address-space limit leaves no room for OpenBLAS's work areas");
    constexpr int side = 128;
    const std::vector<float> zeros(std::size_t{side} * side);
    m_c.resize(zeros.size());
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, side, side, side, 1, zeros.data(), side, zeros.data(), side,
                0, m_c.data(), side);
}

std::string OpenBlas::version() {
    std::istringstream config(openblas_get_config()); // "OpenBLAS 0.3.21 DYNAMIC_ARCH ..."
    std::string name;
    std::string number;
    config >> name >> number;
    return number;
}

void OpenBlas::limit_threads(int most) {
    openblas_set_num_threads(std::min(openblas_get_num_threads(), std::max(most, 1)));
}

void OpenBlas::multiply(const Matmul& product) {
    const auto& [m, n, k, batch, a, b, c, transpose_b, transpose_a, accumulate] = product;
    m_c.resize(std::max(m_c.size(), static_cast<std::size_t>(m) * panel_columns));
    for (int i = 0; i < batch; ++i) {
        widen_matrix(m_a, a.data + i * a.batch_stride, transpose_a ? k : m, transpose_a ? m : k, a.row_stride);
        const Bf16* b_matrix = b.data + i * b.batch_stride;
        for (std::ptrdiff_t first = 0; first < n; first += panel_columns) {
            const int columns = std::min(panel_columns, n - static_cast<int>(first));
            if (transpose_b)
                widen_matrix(m_b, b_matrix + first * b.row_stride, columns, k, b.row_stride);
            else
                widen_matrix(m_b, b_matrix + first, k, columns, b.row_stride);
            if (accumulate)
                widen_matrix(m_c, c.data + i * c.batch_stride + first, m, columns, c.row_stride);
            cblas_sgemm(CblasRowMajor, transpose_a ? CblasTrans : CblasNoTrans, transpose_b ? CblasTrans : CblasNoTrans,
                        m, columns, k, 1, m_a.data(), transpose_a ? m : k, m_b.data(), transpose_b ? k : columns,
                        accumulate ? 1 : 0, m_c.data(), columns);
            narrow_matrix(c.data + i * c.batch_stride + first, m_c.data(), m, columns, c.row_stride);
        }
    }
}

} // namespace nightjar::runner
