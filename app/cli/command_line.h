#pragma once

namespace nightjar::cli {

/// Runs a subcommand, or opens the window when none is named. Returns the exit code.
int runCommandLine(int argc, char** argv);

} // namespace nightjar::cli
