#pragma once

#include "runner/backends/backend.h"

#include <functional>

namespace nightjar::runner {

/// Loads NCCL, or RCCL for HIP, and connects the ranks. `current_stream` gives the stream to queue each operation on.
Interconnect connect_with_nccl(Backend backend, World& world, const Placement& placement,
                               std::function<void*()> current_stream);

} // namespace nightjar::runner
