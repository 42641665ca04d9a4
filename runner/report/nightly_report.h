#pragma once

#include "runner/report/run_result.h"

#include <chrono>
#include <string>

namespace nightjar::runner {

/// The run as JSON in the nightly's own format, in the lane `local`. What only we know goes under the keys `local`.
std::string nightly_report(const RunResult& run, std::chrono::system_clock::time_point ended);

} // namespace nightjar::runner
