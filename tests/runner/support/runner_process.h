#pragma once

#include "tests/runner/support/scratch_folder.h"

#include <nlohmann/json.hpp>
#include <sys/resource.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace nightjar::runner {

using Arguments = std::vector<std::string>;

/// A program in the build's bin/, found from the test's own place so that both can be copied to a machine with a GPU.
std::string built_program(const std::string& name);

struct LaunchOptions {
    std::string program = built_program("nightjar-runner");
    std::optional<rlim_t> address_space_bytes{};
    std::optional<rlim_t> stack_bytes{}; ///< Every thread gets a stack of this size.
    std::vector<std::pair<std::string, std::string>> variables{};
};

/// The real runner, working in a folder of its own. What it orphans becomes a child of the test.
class RunnerProcess {
public:
    explicit RunnerProcess(Arguments arguments, const LaunchOptions& options = {});
    RunnerProcess(const RunnerProcess&) = delete;
    RunnerProcess& operator=(const RunnerProcess&) = delete;
    ~RunnerProcess();

    /// Waits for the end. Minus the signal, if one ended it.
    int exit_code();
    void send_signal(int signal) const;
    bool wait_for_log(const std::string& text) const;

    // These wait for the end too.
    std::string output();
    std::string log();
    std::string last_log_line();
    std::string file(const std::string& name);
    nlohmann::json report() { return nlohmann::json::parse(file("report.json")); }
    nlohmann::json entry() { return report().at("entries").at(0); }

private:
    ScratchFolder m_folder;
    pid_t m_pid = -1;
    std::optional<int> m_exit_code;
};

/// `run` at small scale, writing report.json.
Arguments small_run(const Arguments& more, const std::string& backend = "cpu");

bool has_no_children();

/// Waits for any child to end, and gives its code as `exit_code` does; nothing if none ends.
std::optional<int> reap_orphan();

} // namespace nightjar::runner
