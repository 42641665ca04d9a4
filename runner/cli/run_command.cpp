#include "runner/base/files.h"
#include "runner/cli/commands.h"
#include "runner/report/nightly_report.h"
#include "runner/supervisor/progress.h"
#include "runner/supervisor/supervisor.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace nightjar::runner {
namespace {

std::string no_such_cell(const std::string& name) {
    const auto cells = all_cells();
    if (const auto first = std::ranges::find(cells, name, &Cell::entry); first != cells.end())
        return fmt::format("{} has several cells; name one, such as {}", name, first->id());
    return fmt::format("unknown cell '{}'; 'nightjar-runner list' names the cells that run", name);
}

std::vector<const Cell*> requested_cells(const std::vector<std::string>& names, std::optional<int> asked_ranks) {
    if (names.empty())
        throw UsageError("name a cell to run (see --help)");
    std::vector<const Cell*> cells;
    for (const std::string& name : names) {
        const Cell* cell = find_cell(name);
        if (cell == nullptr)
            throw UsageError(no_such_cell(name));
        const int ranks = asked_ranks.value_or(cell->ranks);
        if (cell->ranks == 1 && ranks != 1)
            throw UsageError(fmt::format("{} takes --ranks 1, not {}", cell->id(), ranks));
        if (ranks < cell->least_ranks)
            throw UsageError(fmt::format("{} needs --ranks {} or more, not {}", cell->id(), cell->least_ranks, ranks));
        if (std::ranges::find(cells, cell) == cells.end()) // A report has one row for a cell.
            cells.push_back(cell);
    }
    return cells;
}

void print_result_table(const RunResult& run) {
    constexpr std::string_view row = "{:<42}{:<9}{:<7}{:>14}{:>11}";
    print_line(fmt::format(row, "CELL", "VERDICT", "SCALE", "START-UP (s)", "STEP (ms)"));
    for (const CellResult& result : run.cells) {
        const bool timed = !result.trials.empty();
        print_line(fmt::format(row, result.cell->id(), name_of(result.verdict()), name_of(result.scale),
                               timed ? fmt::format("{:.2f}", result.startup_sec) : "-",
                               timed ? fmt::format("{:.3f}", result.mean_step_time_ms()) : "-"));
        if (const auto spread = result.step_time_spread_ms()) {
            print_line(fmt::format("  Over {} trials a step took {:.3f} to {:.3f} ms, with a median of {:.3f}.",
                                   result.trials.size(), spread->least, spread->most, spread->median));
        }
        for (const std::string& note : result.notes)
            print_line("  " + note);
        for (const std::string& reason : result.reasons())
            print_line("  " + reason);
    }
}

struct RunArguments {
    std::vector<std::string> cells;
    std::string out;
    CellJob job;
};

void run_cells(RunArguments& own, const CommonOptions& common) {
    own.cells.insert(own.cells.end(), common.operands.begin(), common.operands.end());
    own.job.scale = common.scale;
    own.job.seed = common.seed;
    // The default timeout grows with the trials, so that a long run is not taken for a hang.
    const RunPlan plan{.cells = requested_cells(own.cells, common.ranks),
                       .job = own.job,
                       .ranks = common.ranks,
                       .supervision = common.supervision(default_timeout_sec * own.job.trials)};
    StopRequest stop;
    require_writable(own.out);
    if (const std::string& folder = plan.job.tensors_folder; !folder.empty()) {
        std::filesystem::create_directories(folder);
        require_writable(folder + "/prefill_logits.npy");
    }

    const RunResult run = supervise_cells(plan, stop);
    const std::string report = nightly_report(run, std::chrono::system_clock::now());
    write_atomically(own.out, report + '\n');
    if (common.json)
        print_line(report);
    else if (!common.progress)
        print_result_table(run);
    if (run.abort_reason)
        throw std::runtime_error(*run.abort_reason);
    exit_with_failure_if(std::ranges::count(run.cells, Verdict::fail, &CellResult::verdict) > 0);
}

} // namespace

void add_run_command(CLI::App& app, CommonOptions& common) {
    constexpr int most_trials = 1'000'000;
    const auto own = std::make_shared<RunArguments>();
    CLI::App& command = add_command(app, "run", "Run cells and write a report", common);
    command.add_option("cells", own->cells, "entry::cell, or an entry that has one cell");
    command.add_option("--out", own->out, "Where to write the report")->required();
    command.add_option("--trials", own->job.trials, "How often to run each cell")
        ->check(CLI::Range(1, most_trials))
        ->capture_default_str();
    command.add_flag("--until-failure", own->job.until_failure, "Stop a cell at its first failing trial");
    add_choice(command, "--inject", own->job.injection, "Cause this fault on purpose");
    command.add_option("--save-tensors,--save-logits", own->job.tensors_folder,
                       "Folder for logits, gradients and weights, as .npy");
    add_launch_options(command, common);
    command.callback([own, &common] { run_cells(*own, common); });
}

} // namespace nightjar::runner
