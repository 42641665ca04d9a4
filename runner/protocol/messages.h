#pragma once

#include "runner/base/vocabulary.h"
#include "runner/kernel_checks/framework/case.h"
#include "runner/tree_gemm/gemm_timing.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace nightjar::runner {

struct DeviceInfo {
    std::string name;
    std::uint64_t memory_bytes = 0;
};

/// A worker's first message. The ranks of a host take the devices in turn.
struct Inventory {
    std::vector<DeviceInfo> devices{};
    std::map<std::string, std::string> libraries{};
    std::string reason{}; ///< Why there are no devices.
};

/// How the job is about to run.
struct Setup {
    Scale scale = Scale::full;
    std::vector<std::string> notes{};               ///< Sentences for the user.
    std::map<std::string, std::string> libraries{}; ///< Those loaded since the inventory.
};

/// Set-up and warm-up are over: everything before this is start-up time.
struct Ready {};

struct Progress {
    std::string stage;
    double fraction = 0; ///< Of the whole job.
};

struct Check {
    std::string name;
    bool passed = false;
    std::string detail;
    Fault fault = Fault::error; ///< What a failure of this check means.
};

struct Trial {
    double mean_step_time_ms = 0;
    std::map<std::string, double> metrics{};
    std::vector<Check> checks{};

    bool passed() const { return !checks.empty() && std::ranges::all_of(checks, &Check::passed); }
};

/// The job ended early.
struct Failure {
    Fault fault = Fault::error;
    std::string message;
};

/// A rank has entered no collective for an interval, and repeats this until it does. See ranks/meetings.h.
struct Standstill {
    static constexpr double interval_sec = 0.25;

    int rank = 0;
    std::int64_t meetings = 0;
};

/// A result of the parity check. Each rank sends its own at once, so that they outlast a crash.
struct Observation {
    int rank = 0;
    std::string name;
    std::variant<std::string, bool> value; ///< A digest, or the outcome of a comparison.
    bool extra = false;                    ///< The original check has no such point.
};

/// A kernel check sends each `Section` empty, and then its cases.
using Message = std::variant<Inventory, Setup, Ready, Progress, Trial, Failure, Standstill, Observation, Section, Case,
                             Conclusion, GemmTiming>;

} // namespace nightjar::runner
