#pragma once

#include "runner/base/launch.cuh"
#include "runner/kernel_checks/quantised/slice_product.h"

namespace nightjar::runner::quantised {

struct GpuBlock {
    template <typename T>
    struct PerLane {
        T own;
        __device__ T& operator[](int) { return own; }
    };

    template <typename Body>
    __device__ void each_lane(Body body) const {
        body(static_cast<int>(threadIdx.x));
        __syncthreads();
    }

    template <int Rows>
    __device__ float* staging() const {
        __shared__ __attribute__((aligned(16))) float staged[step_depth * Rows];
        return staged;
    }
};

inline int count_multiprocessors() {
    int index = 0;
    vendor::DeviceProperties properties{};
    check_gpu(VENDOR(GetDevice)(&index), "name the open device");
    check_gpu(VENDOR(GetDeviceProperties)(&properties, index), "describe the GPU");
    return properties.multiProcessorCount;
}

} // namespace nightjar::runner::quantised
