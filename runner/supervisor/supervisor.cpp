#include "runner/supervisor/supervisor.h"

#include "runner/protocol/stopwatch.h"
#include "runner/supervisor/console.h"
#include "runner/supervisor/narrator.h"
#include "runner/supervisor/worker_launcher.h"

#include <fmt/format.h>

#include <system_error>

namespace nightjar::runner {
namespace {

class Supervisor {
public:
    Supervisor(const RunPlan& plan, StopRequest& stop)
        : m_plan(plan),
          m_stop(stop),
          m_launcher(plan.timeout_sec, stop, plan.launcher),
          m_narrator(plan.progress_lines, plan.cells.size()),
          m_run{plan.job} {}

    RunResult run() {
        for (const Cell* cell : m_plan.cells) {
            const CellResult& result = m_run.cells.emplace_back(run_cell(*cell));
            m_narrator.cell_finished(result);
            const auto& failure = result.failure;
            if (failure && (result.skipped || failure->fault == Fault::out_of_memory))
                m_run.obstacle = failure->message;
        }
        if (m_stop.requested())
            m_run.obstacle = m_stop.message();
        return m_run;
    }

private:
    CellResult blank_result(const Cell& cell) const {
        return {.cell = &cell,
                .scale = m_plan.job.scale.value_or(Scale::full),
                .ranks = m_plan.job.ranks.value_or(cell.ranks)};
    }

    CellResult skip(const Cell& cell, Failure reason) const {
        CellResult result = blank_result(cell);
        result.failure = std::move(reason);
        result.skipped = true;
        return result;
    }

    /// Backends are tried with the job itself, as a probe of its own would start the GPU's driver twice.
    CellResult run_cell(const Cell& cell) {
        std::vector<std::string> refusals;
        for (const Backend backend : candidate_backends(m_run.chosen ? m_run.chosen->backend : m_plan.backend)) {
            if (m_stop.requested())
                break;
            CellResult result = blank_result(cell);
            const Inventory inventory = run_worker(backend, result);
            // A driver that hangs on being asked for its devices is a finding, not a reason to try the next backend.
            if (!inventory.devices.empty() || result.fault() == Fault::hang || result.fault() == Fault::out_of_memory)
                return result;
            refusals.push_back(fmt::format("The {} backend is unavailable. {}", name_of(backend), inventory.reason));
            if (!m_plan.backend && !m_stop.requested())
                log_line(refusals.back());
        }
        if (m_stop.requested())
            return skip(cell, {Fault::error, m_stop.message()});
        return skip(cell, {Fault::no_device, fmt::format("{}", fmt::join(refusals, " "))});
    }

    Inventory run_worker(Backend backend, CellResult& result) {
        Job job = m_plan.job;
        job.cell = result.cell->id();
        job.ranks = result.ranks;
        const Stopwatch watch;
        WorkerEnd end;
        try {
            end = m_launcher.run(
                backend, job, [&](const Message& message) { take(message, backend, result, watch); }, log_line);
        } catch (const std::system_error& error) {
            end.inventory.reason = fmt::format("The worker could not start: {}.", error.what());
        }
        result.duration_sec = watch.seconds();
        result.failure = end.failure;
        const bool stopped_at_failure = job.until_failure && !result.trials.empty() && !result.trials.back().passed();
        if (!result.failure && !stopped_at_failure && std::ssize(result.trials) != job.trials) {
            result.failure = Failure{
                Fault::crash, fmt::format("The worker ended after {} of {} trials.", result.trials.size(), job.trials)};
        }
        return end.inventory;
    }

    void take(const Message& message, Backend backend, CellResult& result, const Stopwatch& since_launch) {
        if (const auto* inventory = std::get_if<Inventory>(&message)) {
            if (!m_run.chosen && !inventory->devices.empty())
                m_narrator.run_started(m_run.chosen.emplace(ChosenBackend{backend, *inventory}), m_plan.job);
        } else if (const auto* setup = std::get_if<Setup>(&message)) {
            result.scale = setup->scale;
            result.notes = setup->notes;
            std::ranges::for_each(setup->notes, log_line);
            if (m_run.chosen)
                m_run.chosen->inventory.libraries.insert(setup->libraries.begin(), setup->libraries.end());
        } else if (std::holds_alternative<Ready>(message)) {
            result.startup_sec = since_launch.seconds();
        } else if (const auto* progress = std::get_if<Progress>(&message)) {
            m_narrator.progressed(*result.cell, *progress);
        } else if (const auto* trial = std::get_if<Trial>(&message)) {
            result.trials.push_back(*trial);
            Narrator::trial_finished(*result.cell, *trial);
        }
    }

    const RunPlan& m_plan;
    StopRequest& m_stop;
    WorkerLauncher m_launcher;
    Narrator m_narrator;
    RunResult m_run;
};

} // namespace

RunResult supervise(const RunPlan& plan, StopRequest& stop) {
    return Supervisor(plan, stop).run();
}

} // namespace nightjar::runner
