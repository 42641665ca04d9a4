#pragma once

#include "runner/base/out_of_memory.h"
#include "runner/base/vendor.cuh"

#include <stdexcept>
#include <string>
#include <string_view>

namespace nightjar::runner {

inline void check_gpu(VENDOR(Error_t) status, std::string_view doing) {
    if (status == VENDOR(Success))
        return;
    static_cast<void>(VENDOR(GetLastError)()); // Clears it, or the next launch would take the blame.
    const std::string message =
        std::string(vendor::runtime) + " could not " + std::string(doing) + " (" + VENDOR(GetErrorString)(status) + ")";
    if (status == vendor::out_of_memory)
        throw OutOfMemory(message);
    throw std::runtime_error(message);
}

/// On the default stream.
template <typename... Parameters, typename... Arguments>
void launch_blocks(void (*kernel)(Parameters...), std::size_t blocks, unsigned threads, Arguments... arguments) {
    kernel<<<static_cast<unsigned>(blocks), threads>>>(arguments...);
    check_gpu(VENDOR(GetLastError)(), "launch a kernel");
}

} // namespace nightjar::runner
