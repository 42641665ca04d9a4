#include "runner/cli/commands.h"
#include "runner/report/atomic_file.h"
#include "runner/report/nightly_report.h"
#include "runner/supervisor/console.h"
#include "runner/supervisor/rank_launch.h"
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

std::vector<std::string> launcher_words(const std::string& text) {
    try {
        return split_words(text);
    } catch (const std::invalid_argument& error) {
        throw UsageError(fmt::format("--launcher: {}", error.what()));
    }
}

std::vector<const Cell*> requested_cells(const Options& options) {
    std::vector<const Cell*> cells;
    for (const std::string& name : options.cells) {
        const Cell* cell = find_cell(name);
        if (cell == nullptr)
            throw UsageError(no_such_cell(name));
        const int ranks = options.job.ranks.value_or(cell->ranks);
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

} // namespace

ExitCode run_command(const Options& options) {
    const RunPlan plan{.cells = requested_cells(options),
                       .job = options.job,
                       .backend = options.backend,
                       .launcher = launcher_words(options.launcher),
                       .timeout_sec = options.timeout_sec(),
                       .progress_lines = options.progress};
    StopRequest stop;
    require_writable(options.out);
    if (const std::string& folder = plan.job.logits_folder; !folder.empty()) {
        std::filesystem::create_directories(folder);
        require_writable(folder + "/prefill_logits.npy");
    }

    const RunResult run = supervise(plan, stop);
    const std::string report = nightly_report(run, std::chrono::system_clock::now());
    write_atomically(options.out, report + '\n');

    if (options.json)
        print_line(report);
    else if (!options.progress)
        print_result_table(run);
    if (run.obstacle)
        throw std::runtime_error(*run.obstacle);
    const bool failed = std::ranges::count(run.cells, Verdict::fail, &CellResult::verdict) > 0;
    return failed ? ExitCode::found_failure : ExitCode::fine;
}

} // namespace nightjar::runner
