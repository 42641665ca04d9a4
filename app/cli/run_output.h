#pragma once

#include "app/cli/command.h"
#include "models/experiments/experiment.h"

namespace nightjar::cli {

ExitCode printDryRun(const Context& context, const Experiment& experiment);

/// Passes the log on to standard error, and waits. Throws nightjar::Error if it could not run.
ExitCode runAndPrint(const Context& context, const Experiment& experiment, const HistoryPtr& history);

} // namespace nightjar::cli
