#pragma once

#include "runner/supervisor/line_splitter.h"
#include "runner/supervisor/stop_request.h"

#include <string>
#include <utility>
#include <vector>

namespace nightjar::runner {

struct ChildCommand {
    std::vector<std::string> words{};                                     ///< The first is looked for in PATH.
    std::vector<std::pair<std::string, std::string>> default_variables{}; ///< Set unless they already are.
    /// It starts processes outside its group, so it gets a moment to end them, and those it leaves here are killed.
    bool is_launcher = false;
};

struct ChildEnd {
    enum class Kind { exited, signalled, timed_out, stopped };

    Kind kind = Kind::exited;
    int code = 0; ///< The exit status, or the signal.
};

/// Runs a program to its end, the timeout or a stop request, and hands over each line of its stdout and stderr.
/// Its process group is killed on return, and the program itself also when this process dies.
ChildEnd run_child(ChildCommand command, double timeout_sec, StopRequest& stop, const LineHandler& on_line);

} // namespace nightjar::runner
