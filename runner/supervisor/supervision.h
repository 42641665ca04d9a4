#pragma once

#include "runner/base/vocabulary.h"

#include <optional>
#include <string>
#include <vector>

namespace nightjar::runner {

/// How a command's workers are started and watched, whatever their job.
struct Supervision {
    std::optional<Backend> backend;    ///< Unset: the best that has a device.
    std::vector<std::string> launcher; ///< For jobs of several ranks. Empty: mpirun on this machine.
    double timeout_sec = 0;            ///< For each launch.
    bool progress_lines = false;
};

} // namespace nightjar::runner
