#include "runner/cli/command.h"
#include "runner/report/build_info.h"
#include "runner/supervisor/console.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace nightjar::runner {
namespace {

ExitCode dispatch(int argc, char** argv) {
    CLI::App app("Runs cells of the AORTA nightly, the parity check and kernel checks natively, and writes reports "
                 "that Nightjar imports.",
                 "nightjar-runner");
    app.set_version_flag("--version", version_text("nightjar-runner"));
    app.require_subcommand(0, 1);
    const std::array commands{devices_command(app), list_command(app), run_command(app),  parity_command(app),
                              check_command(app),   diff_command(app), bench_command(app)};
    // CLI11 rejects what follows "--" once a subcommand has had one positional argument, so we take that part.
    char** const end = argv + argc;
    char** const end_of_options = std::find(argv, end, std::string_view("--"));
    try {
        app.parse(static_cast<int>(end_of_options - argv), argv);
    } catch (const CLI::Success& request) { // --help or --version
        app.exit(request);
        return ExitCode::fine;
    } catch (const CLI::ParseError& error) {
        throw UsageError(std::string(error.what()) + " (see --help)");
    }

    std::vector<std::string> names;
    for (const auto& command : commands) {
        if (command->chosen())
            return command->carry_out({std::min(end_of_options + 1, end), end});
        names.push_back(command->name());
    }
    throw UsageError(fmt::format("name a command: {} (see --help)", fmt::join(names, ", ")));
}

/// Callers show the last line of stderr, so the message is kept to one.
ExitCode complain(std::string message, ExitCode code) {
    std::ranges::replace(message, '\n', ' ');
    log_line("nightjar-runner: " + message);
    return code;
}

} // namespace
} // namespace nightjar::runner

int main(int argc, char** argv) {
    using namespace nightjar::runner;
    std::signal(SIGPIPE, SIG_IGN);
    try {
        return static_cast<int>(dispatch(argc, argv));
    } catch (const UsageError& error) {
        return static_cast<int>(complain(error.what(), ExitCode::bad_usage));
    } catch (const std::exception& error) {
        return static_cast<int>(complain(error.what(), ExitCode::could_not_run));
    }
}
