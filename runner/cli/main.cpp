#include "runner/cli/commands.h"
#include "runner/supervisor/console.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <csignal>

namespace nightjar::runner {
namespace {

/// `unset_word`, if there is one, is accepted too and leaves the target empty.
template <NamedEnum Enum>
void add_choice(CLI::App& command, const std::string& flag, std::optional<Enum>& target, const std::string& help,
                const std::string& unset_word = {}) {
    const auto names = names_of(Enum{});
    std::vector<std::string> words(names.begin(), names.end());
    if (!unset_word.empty())
        words.insert(words.begin(), unset_word);
    const auto assign = [&target](const std::string& word) { target = from_name<Enum>(word); };
    command.add_option_function<std::string>(flag, assign, help)->check(CLI::IsMember(words));
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help, Options& options) {
    constexpr int most_ranks = 4096;
    CLI::App& command = *app.add_subcommand(name, help);
    add_choice(command, "--backend", options.backend, "Where to run; auto takes the best that has a device", "auto");
    add_choice(command, "--scale", options.job.scale, "full is the nightly's recipe, and the default where it fits");
    command.add_option("--ranks", options.job.ranks, "Number of processes; by default the cell's own")
        ->check(CLI::Range(1, most_ranks));
    command.add_option("--seed", options.job.seed, "Seed of the weights and inputs")->capture_default_str();
    command.add_option("--timeout", options.given_timeout_sec,
                       "Seconds that each cell may take; by default 300 a trial");
    command.add_flag("--json", options.json, "Print one JSON document instead of a table");
    return command;
}

void add_run_options(CLI::App& run, Options& options) {
    constexpr int most_trials = 1'000'000;
    run.add_option("cells", options.cells, "entry::cell, or an entry that has one cell");
    run.add_option("--out", options.out, "Where to write the report")->required();
    run.add_option("--trials", options.job.trials, "How often to run each cell")
        ->check(CLI::Range(1, most_trials))
        ->capture_default_str();
    run.add_flag("--until-failure", options.job.until_failure, "Stop a cell at its first failing trial");
    run.add_option("--launcher", options.launcher, "Starts several ranks, such as 'srun -N 2'; by default mpirun here")
        ->envname("NIGHTJAR_LAUNCHER");
    add_choice(run, "--inject", options.job.injection, "Cause this fault on purpose");
    run.add_option("--save-tensors,--save-logits", options.job.logits_folder,
                   "Folder for logits, gradients and weights, as .npy");
    run.add_flag("--progress", options.progress, "Print progress as JSON lines instead of a table")->excludes("--json");
}

ExitCode dispatch(int argc, char** argv) {
    CLI::App app("Runs cells of the AORTA nightly natively, and writes a report that Nightjar imports.",
                 "nightjar-runner");
    app.set_version_flag("--version", "nightjar-runner " NIGHTJAR_RUNNER_VERSION);
    app.require_subcommand(0, 1);
    Options options;
    const CLI::App& devices = add_command(app, "devices", "Show the backends, and why any is unavailable", options);
    const CLI::App& list = add_command(app, "list", "Show the cells that can run", options);
    CLI::App& run = add_command(app, "run", "Run cells and write a report", options);
    add_run_options(run, options);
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

    if (end_of_options != end)
        options.cells.insert(options.cells.end(), end_of_options + 1, end);
    if (run.parsed() == options.cells.empty())
        throw UsageError(run.parsed() ? "name a cell to run (see --help)" : "only run takes cells (see --help)");
    if (const bool positive = options.timeout_sec() > 0; !positive) // Phrased so that a NaN is refused.
        throw UsageError("--timeout must be a positive number of seconds");
    if (devices.parsed())
        return devices_command(options);
    if (list.parsed())
        return list_command(options);
    if (run.parsed())
        return run_command(options);
    throw UsageError("name a command: devices, list or run (see --help)");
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
