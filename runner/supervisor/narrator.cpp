#include "runner/supervisor/narrator.h"

#include "runner/protocol/json.h"
#include "runner/supervisor/console.h"

#include <fmt/core.h>

#include <algorithm>

namespace nightjar::runner {

void Narrator::run_started(const ChosenBackend& chosen, const Job& job) const {
    const std::string& device = chosen.inventory.devices.front().name;
    log_line(fmt::format("Running on {} ({} backend).", device, name_of(chosen.backend)));
    if (job.injection)
        log_line(fmt::format("Injecting a fault on purpose: {}.", name_of(*job.injection)));
    if (m_json_lines)
        print_line(json_text({{"v", 1}, {"event", "start"}, {"backend", name_of(chosen.backend)}, {"device", device}}));
}

void Narrator::progressed(const Cell& cell, const Progress& progress) {
    const auto within_cell = static_cast<int>(std::clamp(progress.fraction, 0.0, 1.0) * units_per_cell);
    m_done = std::max(m_done, m_finished_cells * units_per_cell + within_cell);
    log_line(fmt::format("{}: {}", cell.entry, progress.stage));
    emit_progress(cell, progress.stage);
}

void Narrator::trial_finished(const Cell& cell, const Trial& trial) {
    for (const Check& check : trial.checks)
        log_line(fmt::format("{}: [{}] {}: {}", cell.entry, check.passed ? "ok" : "FAILED", check.name, check.detail));
}

void Narrator::cell_finished(const CellResult& result) {
    m_done = ++m_finished_cells * units_per_cell;
    const std::string_view verdict = name_of(result.verdict());
    log_line(fmt::format("{}: {}. {}", result.cell->entry, verdict,
                         result.failure
                             ? result.failure->message
                             : fmt::format("Start-up took {:.2f} s and a step {:.4g} ms, at {} scale.",
                                           result.startup_sec, result.mean_step_time_ms(), name_of(result.scale))));
    if (!result.skipped)
        emit_progress(*result.cell, "finished");
    if (m_json_lines)
        print_line(json_text({{"v", 1}, {"event", "result"}, {"cell", result.cell->id()}, {"verdict", verdict}}));
}

void Narrator::emit_progress(const Cell& cell, std::string_view stage) const {
    if (m_json_lines) {
        print_line(json_text({{"v", 1},
                              {"event", "progress"},
                              {"cell", cell.id()},
                              {"stage", stage},
                              {"done", m_done},
                              {"total", m_total}}));
    }
}

} // namespace nightjar::runner
