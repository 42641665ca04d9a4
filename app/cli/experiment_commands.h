#pragma once

#include "app/cli/command.h"
#include "models/experiments/bisection/bisector.h"

namespace nightjar::cli {

/// Logs to standard error. From now on Ctrl-C, SIGTERM and a lost terminal stop its programs, and no longer end this
/// one.
Shell terminalShell();

/// What `reproduce` does for a lane that has a command.
ExitCode compareCommits(const Context& context, const History& history, const Finding& finding,
                        BisectionRequest request, bool isDryRun);

} // namespace nightjar::cli
