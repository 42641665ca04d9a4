#pragma once

#include "app/cli/command.h"
#include "models/experiments/run_job.h"

namespace nightjar::cli {

ExitCode printDryRun(const Context& context, const QStringList& command);

/// Passes the log on to standard error, and waits. Throws nightjar::Error if the job could not run.
ExitCode runAndPrint(const Context& context, RunJob& job, const HistoryPtr& history);

} // namespace nightjar::cli
