#pragma once

// All that differs between the CUDA and HIP runtimes. VENDOR(Malloc) is cudaMalloc or hipMalloc.

#include "runner/base/vocabulary.h"

#include <string>

#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#define VENDOR(name) hip##name
#else
#include <cuda_runtime.h>
#define VENDOR(name) cuda##name
#endif

namespace nightjar::runner::vendor {

#ifdef __HIPCC__
inline constexpr Backend backend = Backend::hip;
inline constexpr const char* company = "AMD";
inline constexpr const char* runtime = "HIP";
inline constexpr hipError_t out_of_memory = hipErrorOutOfMemory;
using DeviceProperties = hipDeviceProp_t;

inline hipError_t allocate_pinned(void** memory, std::size_t bytes) {
    return hipHostMalloc(memory, bytes, hipHostMallocDefault);
}

inline hipError_t release_pinned(void* memory) {
    return hipHostFree(memory);
}

inline std::string version_text(int version) {
    return std::to_string(version / 10'000'000) + "." + std::to_string(version / 100'000 % 100) + "." +
           std::to_string(version % 100'000);
}
#else
inline constexpr Backend backend = Backend::cuda;
inline constexpr const char* company = "NVIDIA";
inline constexpr const char* runtime = "CUDA";
inline constexpr cudaError_t out_of_memory = cudaErrorMemoryAllocation;
using DeviceProperties = cudaDeviceProp;

inline cudaError_t allocate_pinned(void** memory, std::size_t bytes) {
    return cudaMallocHost(memory, bytes);
}

inline cudaError_t release_pinned(void* memory) {
    return cudaFreeHost(memory);
}

inline std::string version_text(int version) {
    return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}
#endif

} // namespace nightjar::runner::vendor
