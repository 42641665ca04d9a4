#pragma once

#include "runner/protocol/messages.h"
#include "runner/supervisor/line_splitter.h"
#include "runner/supervisor/stop_request.h"

#include <functional>
#include <optional>
#include <vector>

namespace nightjar::runner {

struct WorkerEnd {
    /// Without devices, and with the reason, if the worker found none or never got as far as looking.
    Inventory inventory;
    /// Set unless the worker ended in good order.
    std::optional<Failure> failure{};
};

/// Starts the worker programs that lie beside this one, and puts the way they ended into words.
class WorkerLauncher {
public:
    WorkerLauncher(double timeout_sec, StopRequest& stop, std::vector<std::string> rank_launcher = {})
        : m_timeout_sec(timeout_sec), m_stop(stop), m_rank_launcher(std::move(rank_launcher)) {}

    Inventory probe(Backend backend) const;

    /// `on_log` gets whatever else the worker prints, once it has a device.
    WorkerEnd run(Backend backend, const Job& job, const std::function<void(const Message&)>& on_message,
                  const LineHandler& on_log) const;

private:
    WorkerEnd launch(Backend backend, int ranks, const std::vector<std::string>& arguments,
                     const std::function<void(const Message&)>& on_message, const LineHandler& on_log) const;

    double m_timeout_sec;
    StopRequest& m_stop;
    std::vector<std::string> m_rank_launcher;
};

/// The requested backend, or all of them, the best first.
std::vector<Backend> candidate_backends(std::optional<Backend> requested);

} // namespace nightjar::runner
