// A compiler that builds this can build the GPU backend: it takes C++20, the host's library and our targets.

#include "runner/backends/device.h"
#include "runner/base/vendor.cuh"

#include <memory>

__global__ void store_one(nightjar::runner::Bf16* value) {
    *value = nightjar::runner::narrow(1);
}
