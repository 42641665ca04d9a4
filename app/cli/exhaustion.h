#pragma once

namespace nightjar::cli {

/// From now on, running out of memory or threads ends the process with a message and ExitCode::CouldNotRun, on
/// whichever thread it happens. Nothing is unwound: the database and saved files are safe against a sudden end.
void exitWhenExhausted();

} // namespace nightjar::cli
