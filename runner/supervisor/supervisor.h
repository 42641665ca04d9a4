#pragma once

#include "runner/report/run_result.h"
#include "runner/supervisor/stop_request.h"

#include <optional>
#include <vector>

namespace nightjar::runner {

struct RunPlan {
    std::vector<const Cell*> cells;
    Job job;                           ///< For every cell.
    std::optional<Backend> backend;    ///< Unset: the best that has a device.
    std::vector<std::string> launcher; ///< For cells of several ranks. Empty: mpirun on this machine.
    double timeout_sec = 0;            ///< For each cell.
    bool progress_lines = false;
};

/// Runs each cell in a fresh worker, so that one's crash does not touch the next. Every cell gets a result.
RunResult supervise(const RunPlan& plan, StopRequest& stop);

} // namespace nightjar::runner
