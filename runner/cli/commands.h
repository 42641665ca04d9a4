#pragma once

#include "runner/protocol/messages.h"

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace nightjar::runner {

enum class ExitCode { fine = 0, found_failure = 1, bad_usage = 2, could_not_run = 3 };

/// Ends in `ExitCode::bad_usage`. Any other exception from a command ends in `ExitCode::could_not_run`.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct Options {
    std::optional<Backend> backend;
    std::string launcher;
    std::optional<double> given_timeout_sec;
    bool json = false;
    Job job;
    std::vector<std::string> cells;
    std::string out;
    bool progress = false;

    /// The default grows with the trials, so that a long run is not taken for a hang.
    double timeout_sec() const { return given_timeout_sec.value_or(300.0 * job.trials); }
};

ExitCode devices_command(const Options& options);
ExitCode list_command(const Options& options);
ExitCode run_command(const Options& options);

} // namespace nightjar::runner
