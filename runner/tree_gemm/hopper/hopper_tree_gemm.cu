#include "runner/tree_gemm/hopper/hopper_tree_gemm.h"
#include "runner/tree_gemm/hopper/launch_tiling.cuh"

namespace nightjar::runner {
namespace {

using hopper::parts;

constexpr int pack_side = 64;
constexpr int pack_threads = 256;

/// Copies one square through shared memory, so that both the reads and the writes of a transposition coalesce.
__global__ void __launch_bounds__(pack_threads) pack_lines(Bf16* out, std::int64_t line_stride, GemmOperand in, int k) {
    __shared__ Bf16 square[pack_side][pack_side + 2];
    const int squares_along_k = (k - 1) / pack_side + 1;
    const int first_line = static_cast<int>(blockIdx.x) / squares_along_k * pack_side;
    const int first_k = static_cast<int>(blockIdx.x) % squares_along_k * pack_side;
    const auto for_each_element = [&](bool along_k, auto body) {
#pragma unroll
        for (int pass = 0; pass < pack_side * pack_side / pack_threads; ++pass) {
            const int fast = static_cast<int>(threadIdx.x) % pack_side;
            const int slow = pass * (pack_threads / pack_side) + static_cast<int>(threadIdx.x) / pack_side;
            const int line = along_k ? slow : fast;
            const int step = along_k ? fast : slow;
            if (first_line + line < in.lines && first_k + step < k)
                body(square[line][step], first_line + line, first_k + step);
        }
    };
    for_each_element(in.k_stride == 1, [&](Bf16& held, int line, int step) { held = in.at(line, step); });
    __syncthreads();
    for_each_element(true, [&](Bf16 held, int line, int step) { out[line * line_stride + step] = held; });
}

int device_attribute(cudaDeviceAttr attribute) {
    int device = 0;
    int value = 0;
    check_gpu(cudaGetDevice(&device), "name the open device");
    check_gpu(cudaDeviceGetAttribute(&value, attribute, device), "describe the device");
    return value;
}

template <bool Narrow>
std::string launch_best_tiling(const TreeGemm& product, const GemmOperand& a, const GemmOperand& b, int processors) {
    using Small = hopper::Tiling<Narrow, 64, 32>;
    using Large = hopper::Tiling<Narrow, 128, 128>;
    // A small tile takes nearly half as long as a large one, so it pays only where it gives idle processors work.
    const std::int64_t small_tiles = std::int64_t{parts(product.m, Small::rows)} * parts(product.n, Small::columns);
    return small_tiles <= 2 * processors ? hopper::launch_tiling<Small>(product, a, b, processors)
                                         : hopper::launch_tiling<Large>(product, a, b, processors);
}

} // namespace

void HopperTreeGemm::Packer::Release::operator()(Bf16* memory) const noexcept {
    static_cast<void>(cudaFree(memory));
}

GemmOperand HopperTreeGemm::Packer::readable(const GemmOperand& operand, int k) {
    constexpr int alignment_bytes = 16;
    if (operand.k_stride == 1 && operand.line_stride * sizeof(Bf16) % alignment_bytes == 0 &&
        reinterpret_cast<std::uintptr_t>(operand.data) % alignment_bytes == 0)
        return operand;
    const std::int64_t line_stride = std::int64_t{parts(k, pack_side)} * pack_side;
    if (const auto size = static_cast<std::size_t>(line_stride * operand.lines); size > m_capacity) {
        m_capacity = 0;
        m_memory.reset();
        Bf16* memory = nullptr;
        check_gpu(cudaMalloc(&memory, size * sizeof(Bf16)), "allocate room to transpose a matrix");
        m_memory.reset(memory);
        m_capacity = size;
    }
    const auto squares = static_cast<std::size_t>(line_stride / pack_side * parts(operand.lines, pack_side));
    launch_blocks(pack_lines, squares, pack_threads, m_memory.get(), line_stride, operand, k);
    return {m_memory.get(), operand.lines, line_stride, 1};
}

HopperTreeGemm::HopperTreeGemm()
    : m_is_hopper(device_attribute(cudaDevAttrComputeCapabilityMajor) == 9 &&
                  device_attribute(cudaDevAttrComputeCapabilityMinor) == 0),
      m_processors(device_attribute(cudaDevAttrMultiProcessorCount)) {}

bool HopperTreeGemm::takes(const TreeGemm& product) const {
    return m_is_hopper && !product.portable &&
           (product.leaf_width == narrow_leaf || product.leaf_width % hopper::stage_depth == 0);
}

TreeGemmLaunch HopperTreeGemm::multiply(const TreeGemm& product) {
    require_valid(product);
    const GemmOperand a = m_a_packer.readable(rows_of_a(product), product.k);
    const GemmOperand b = m_b_packer.readable(columns_of_b(product), product.k);
    std::string description = product.leaf_width == narrow_leaf
                                  ? launch_best_tiling<true>(product, a, b, m_processors)
                                  : launch_best_tiling<false>(product, a, b, m_processors);
    if (a.data != product.a.data)
        description += ", A repacked";
    if (b.data != product.b.data)
        description += ", B repacked";
    return {true, description};
}

} // namespace nightjar::runner
