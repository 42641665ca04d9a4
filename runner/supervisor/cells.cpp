#include "runner/base/stopwatch.h"
#include "runner/supervisor/progress.h"
#include "runner/supervisor/supervisor.h"
#include "runner/supervisor/worker_launcher.h"

#include <fmt/core.h>

namespace nightjar::runner {
namespace {

class CellSupervisor {
public:
    CellSupervisor(const RunPlan& plan, StopRequest& stop)
        : m_plan(plan),
          m_stop(stop),
          m_launcher(plan.supervision.timeout_sec, stop, plan.supervision.launcher),
          m_progress(plan.supervision.progress_lines, plan.cells.size()),
          m_run{.job = plan.job, .backend_named = plan.supervision.backend.has_value()} {}

    RunResult run() {
        for (const Cell* cell : m_plan.cells) {
            const CellResult& result = m_run.cells.emplace_back(run_cell(*cell));
            tell_of_end(result);
            const auto& failure = result.failure;
            if (failure && (result.skipped || failure->fault == Fault::out_of_memory))
                m_run.abort_reason = failure->message;
        }
        if (m_stop.requested())
            m_run.abort_reason = m_stop.message();
        return m_run;
    }

private:
    CellResult blank_result(const Cell& cell) const {
        return {
            .cell = &cell, .scale = m_plan.job.scale.value_or(Scale::full), .ranks = m_plan.ranks.value_or(cell.ranks)};
    }

    CellResult skip(const Cell& cell, Failure reason) const {
        CellResult result = blank_result(cell);
        result.failure = std::move(reason);
        result.skipped = true;
        return result;
    }

    CellResult run_cell(const Cell& cell) {
        CellResult result;
        const auto candidates = candidate_backends(m_run.chosen ? m_run.chosen->backend : m_plan.supervision.backend);
        const auto refusal = try_backends(candidates, m_stop, [&](Backend backend) {
            result = blank_result(cell);
            return run_worker(backend, result);
        });
        return refusal ? skip(cell, *refusal) : result;
    }

    WorkerEnd run_worker(Backend backend, CellResult& result) {
        CellJob job = m_plan.job;
        job.cell = result.cell->id();
        job.ranks = result.ranks;
        const Stopwatch watch;
        WorkerEnd end =
            m_launcher.run(backend, job, [&](const Message& message) { take(message, backend, result, watch); });
        result.duration_sec = watch.seconds();
        result.failure = end.failure;
        const bool stopped_at_failure = job.until_failure && !result.trials.empty() && !result.trials.back().passed();
        if (!result.failure && !stopped_at_failure && std::ssize(result.trials) != job.trials) {
            result.failure = Failure{
                Fault::crash, fmt::format("The worker ended after {} of {} trials.", result.trials.size(), job.trials)};
        }
        return end;
    }

    void take(const Message& message, Backend backend, CellResult& result, const Stopwatch& since_launch) {
        if (const auto* inventory = std::get_if<Inventory>(&message)) {
            if (!m_run.chosen && !inventory->devices.empty()) {
                m_run.chosen = {backend, *inventory};
                m_progress.started(backend, inventory->devices.front().name, m_plan.job.injection);
            }
        } else if (const auto* setup = std::get_if<Setup>(&message)) {
            result.scale = setup->scale;
            result.notes = setup->notes;
            std::ranges::for_each(setup->notes, log_line);
            if (m_run.chosen)
                m_run.chosen->inventory.libraries.insert(setup->libraries.begin(), setup->libraries.end());
        } else if (std::holds_alternative<Ready>(message)) {
            result.startup_sec = since_launch.seconds();
        } else if (const auto* progress = std::get_if<Progress>(&message)) {
            m_progress.progressed(result.cell->id(), *progress);
        } else if (const auto* trial = std::get_if<Trial>(&message)) {
            result.trials.push_back(*trial);
            for (const Check& check : trial->checks) {
                log_line(fmt::format("{}: [{}] {}: {}", result.cell->entry, check.passed ? "ok" : "FAILED", check.name,
                                     check.detail));
            }
        }
    }

    void tell_of_end(const CellResult& result) {
        const std::string_view verdict = name_of(result.verdict());
        log_line(fmt::format("{}: {}. {}", result.cell->entry, verdict,
                             result.failure
                                 ? result.failure->message
                                 : fmt::format("Start-up took {:.2f} s and a step {:.4g} ms, at {} scale.",
                                               result.startup_sec, result.mean_step_time_ms(), name_of(result.scale))));
        m_progress.launch_ended();
        if (!result.skipped)
            m_progress.emit_progress(result.cell->id(), "finished");
        m_progress.emit_result(result.cell->id(), verdict);
    }

    const RunPlan& m_plan;
    StopRequest& m_stop;
    WorkerLauncher m_launcher;
    ProgressReporter m_progress;
    RunResult m_run;
};

} // namespace

RunResult supervise_cells(const RunPlan& plan, StopRequest& stop) {
    return CellSupervisor(plan, stop).run();
}

} // namespace nightjar::runner
