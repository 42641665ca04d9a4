#pragma once

#include "runner/protocol/messages.h"
#include "runner/workloads/catalog.h"

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace nightjar::runner {

struct Spread {
    double least;
    double median;
    double most;
};

/// What became of one cell.
struct CellResult {
    const Cell* cell = nullptr;
    Scale scale = Scale::full;
    int ranks = 1;
    std::vector<std::string> notes{};
    std::vector<Trial> trials{};      ///< Those that ran to their end.
    std::optional<Failure> failure{}; ///< Why the others did not.
    bool skipped = false;             ///< It never started, for the reason in `failure`.
    double startup_sec = 0;
    double duration_sec = 0;

    Verdict verdict() const;
    std::optional<Fault> fault() const;
    std::vector<std::string> reasons() const;
    /// Each check once: its first failure, or else its last pass.
    std::vector<Check> checks() const;
    int passed_count() const;
    /// 0 without a finished trial, which readers take as a gap.
    double mean_step_time_ms() const;
    /// Of the trials' mean step times, if there are several.
    std::optional<Spread> step_time_spread_ms() const;
    /// Means over the passing trials, as in the nightly.
    std::map<std::string, double> summary() const;
};

struct ChosenBackend {
    Backend backend;
    Inventory inventory; ///< Has a device.
};

struct RunResult {
    CellJob job; ///< What all cells had in common.
    std::optional<ChosenBackend> chosen{};
    std::vector<CellResult> cells{};
    /// Why the run could not be carried out in full: no device, no memory, or a request to stop.
    std::optional<std::string> abort_reason{};
    bool backend_named = false; ///< Otherwise it took the best that had a device.
};

/// The run as JSON in the nightly's own format, in the lane `local`. What only we know goes under the keys `local`.
std::string nightly_report(const RunResult& run, std::chrono::system_clock::time_point ended);

} // namespace nightjar::runner
