#include "runner/supervisor/worker_launcher.h"

#include "runner/protocol/wire.h"
#include "runner/supervisor/child_process.h"

#include <fmt/core.h>

#include <csignal>
#include <filesystem>

namespace nightjar::runner {
namespace {

std::optional<Failure> failure_of(ChildEnd end, double timeout_sec, const StopRequest& stop,
                                  std::string_view last_line) {
    const std::string last_words = last_line.empty() ? "" : fmt::format(" Its last output: {}", last_line);
    switch (end.kind) {
    case ChildEnd::Kind::stopped: return Failure{Fault::error, stop.message()};
    case ChildEnd::Kind::timed_out:
        return Failure{Fault::hang, fmt::format("The worker timed out after {:g} s and was stopped.", timeout_sec)};
    case ChildEnd::Kind::signalled:
        if (end.code == SIGKILL)
            return Failure{Fault::crash, "The worker was killed by SIGKILL, perhaps by the kernel for lack of memory."};
        return Failure{Fault::crash, fmt::format("The worker crashed with {}.{}", signal_name(end.code), last_words)};
    case ChildEnd::Kind::exited: break;
    }
    if (end.code == 0)
        return std::nullopt;
    constexpr int could_not_start = 127; // From the dynamic loader, or from a failed exec.
    if (end.code == could_not_start)
        return Failure{Fault::error, fmt::format("The worker could not start: {}", last_line)};
    return Failure{Fault::crash, fmt::format("The worker exited with status {}.{}", end.code, last_words)};
}

} // namespace

Inventory WorkerLauncher::probe(Backend backend) const {
    return launch(backend, {}, [](const Message&) {}, [](std::string_view) {}).inventory;
}

WorkerEnd WorkerLauncher::run(Backend backend, const Job& job, const std::function<void(const Message&)>& on_message,
                              const LineHandler& on_log) const {
    return launch(backend, {encode_job(job)}, on_message, on_log);
}

WorkerEnd WorkerLauncher::launch(Backend backend, std::vector<std::string> arguments,
                                 const std::function<void(const Message&)>& on_message,
                                 const LineHandler& on_log) const {
    const auto program = std::filesystem::read_symlink("/proc/self/exe")
                             .replace_filename(fmt::format("nightjar-worker-{}", name_of(backend)));
    if (!exists(program)) {
        return {{.reason = fmt::format("The worker {} is missing: this backend was not built or not installed.",
                                       program.string())}};
    }
    arguments.insert(arguments.begin(), program.string());

    WorkerEnd result;
    std::string last_line;
    const ChildEnd end = run_child(std::move(arguments), m_timeout_sec, m_stop, [&](std::string_view line) {
        const auto message = decode_message(line);
        if (!message) {
            last_line = line;
            if (!result.inventory.devices.empty())
                on_log(line);
            return;
        }
        if (const auto* inventory = std::get_if<Inventory>(&*message))
            result.inventory = *inventory;
        else if (const auto* failure = std::get_if<Failure>(&*message))
            result.failure = *failure;
        on_message(*message);
    });

    if (!result.failure)
        result.failure = failure_of(end, m_timeout_sec, m_stop, last_line);
    if (result.inventory.devices.empty() && result.inventory.reason.empty())
        result.inventory.reason = result.failure ? result.failure->message : "The worker named no device.";
    return result;
}

std::vector<Backend> candidate_backends(std::optional<Backend> requested) {
    return requested ? std::vector{*requested} : std::vector{Backend::cuda, Backend::hip, Backend::cpu};
}

} // namespace nightjar::runner
