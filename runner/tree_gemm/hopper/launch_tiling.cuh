#pragma once

#include "runner/base/launch.cuh"
#include "runner/tree_gemm/hopper/kernel.cuh"
#include "runner/tree_gemm/operand.h"

#include <algorithm>

namespace nightjar::runner::hopper {

constexpr int parts(int whole, int part) {
    return (whole - 1) / part + 1;
}

/// Asked of the runtime, so that the worker need not link the driver and starts on a machine without one.
inline decltype(&cuTensorMapEncodeTiled) find_map_encoder() {
    constexpr const char* name = "cuTensorMapEncodeTiled";
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    check_gpu(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault), "ask the driver for TMA");
#else
    check_gpu(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault), "ask the driver for TMA");
#endif
    if (function == nullptr)
        throw std::runtime_error(std::string("the CUDA driver lacks ") + name);
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
}

inline CUtensorMap map_operand(const GemmOperand& operand, int k, int box_lines) {
    static const auto encode = find_map_encoder();
    const cuuint64_t sizes[] = {static_cast<cuuint64_t>(k), static_cast<cuuint64_t>(operand.lines)};
    const cuuint64_t stride_bytes[] = {static_cast<cuuint64_t>(operand.line_stride) * sizeof(Bf16)};
    const cuuint32_t box[] = {stage_depth, static_cast<cuuint32_t>(box_lines)};
    const cuuint32_t steps[] = {1, 1};
    CUtensorMap map{};
    const CUresult status = encode(&map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, const_cast<Bf16*>(operand.data), sizes,
                                   stride_bytes, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                   CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (status != CUDA_SUCCESS)
        throw std::runtime_error("CUDA could not describe a matrix for TMA (error " + std::to_string(status) + ")");
    return map;
}

/// Both operands must be contiguous along K, with aligned lines. Returns a description of the launch.
template <typename Tiling>
std::string launch_tiling(const TreeGemm& product, const GemmOperand& a, const GemmOperand& b, int processors) {
    constexpr int shared_bytes = StageRing<Tiling>::shared_bytes;
    const int a_box_lines = std::min(Tiling::rows, parts(product.m, swizzle_lines) * swizzle_lines);
    const Plan plan{.a = map_operand(a, product.k, a_box_lines),
                    .b = map_operand(b, product.k, Tiling::columns),
                    .product = product,
                    .groups = LeafGroups::of(leaf_count(product), 1 << Tiling::register_levels),
                    .a_box_lines = a_box_lines,
                    .tiles_down = parts(product.m, Tiling::rows),
                    .tiles_across = parts(product.n, Tiling::columns)};
    const int blocks = std::min(plan.tiles_down * plan.tiles_across, processors);
    check_gpu(cudaFuncSetAttribute(multiply_tiles<Tiling>, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
              "reserve shared memory");
    multiply_tiles<Tiling><<<blocks, Tiling::threads, shared_bytes>>>(plan);
    check_gpu(cudaGetLastError(), "launch a kernel");
    return "wgmma, tile " + std::to_string(Tiling::rows) + "x" + std::to_string(Tiling::columns) + ", " +
           std::to_string(blocks) + " blocks";
}

} // namespace nightjar::runner::hopper
