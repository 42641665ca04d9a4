#pragma once

#include "runner/backends/backend.h"
#include "runner/backends/device.h"

#include <functional>
#include <memory>
#include <string>
#include <utility>

// Defined in cublas.cpp and in rocblas.cpp; a backend links one of them.

namespace nightjar::runner {

/// The vendor's matrix library, on the default stream.
///
/// Both vendors' are column-major, where a row-major matrix reads as its transpose. They are therefore asked for
/// C' = B' A': the operands change places, and so do m and n.
class GpuBlas {
public:
    virtual ~GpuBlas() = default;

    virtual void multiply(const Matmul& product) = 0;
};

/// The library's name and version. Throws if it cannot be loaded.
std::pair<std::string, std::string> gpu_blas_version();

std::unique_ptr<GpuBlas> open_gpu_blas();

/// Loads NCCL, or RCCL for HIP, and connects the ranks. `current_stream` gives the stream to queue each operation on.
Interconnect connect_with_nccl(Backend backend, World& world, const Placement& placement,
                               std::function<void*()> current_stream);

} // namespace nightjar::runner
