#pragma once

#include "runner/supervisor/line_splitter.h"
#include "runner/supervisor/stop_request.h"

#include <string>
#include <vector>

namespace nightjar::runner {

struct ChildEnd {
    enum class Kind { exited, signalled, timed_out, stopped };

    Kind kind = Kind::exited;
    int code = 0; ///< The exit status, or the signal.
};

/// Runs a program to its end, the timeout or a stop request, and hands over each line of its stdout and stderr.
/// Its process group is killed on return, and the program itself also when this process dies.
ChildEnd run_child(std::vector<std::string> command, double timeout_sec, StopRequest& stop, const LineHandler& on_line);

} // namespace nightjar::runner
