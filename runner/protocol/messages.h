#pragma once

#include "runner/protocol/vocabulary.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace nightjar::runner {

inline constexpr std::uint32_t nightly_seed = 1234;

/// What the supervisor asks of a worker: all trials of one cell.
struct Job {
    std::string cell{};
    std::optional<Scale> scale{}; ///< Unset: the worker chooses.
    std::uint32_t seed = nightly_seed;
    int trials = 1;
    std::optional<Injection> injection{};
    std::string logits_folder{}; ///< Empty: save nothing.
};

struct DeviceInfo {
    std::string name;
    std::uint64_t memory_bytes = 0;
};

/// A worker's first message. Cells run on the first device.
struct Inventory {
    std::vector<DeviceInfo> devices{};
    std::map<std::string, std::string> libraries{};
    std::string reason{}; ///< Why there are no devices.
};

struct ScaleChosen {
    Scale scale = Scale::full;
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
};

/// The job ended early.
struct Failure {
    Fault fault = Fault::error;
    std::string message;
};

using Message = std::variant<Inventory, ScaleChosen, Ready, Progress, Trial, Failure>;

} // namespace nightjar::runner
