#include "runner/backends/cpu/cpu_device.h"
#include "runner/protocol/wire.h"
#include "runner/worker/worker.h"
#include "runner/workloads/catalog.h"
#include "runner/workloads/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

namespace nightjar::runner {
namespace {

const Cell& cell_of(const CellJob& job) {
    const Cell* cell = find_cell(job.cell);
    if (cell == nullptr)
        throw std::invalid_argument("this worker does not know the cell " + job.cell);
    return *cell;
}

std::vector<std::string> cell_notes(const Cell& cell, int ranks) {
    std::vector<std::string> notes;
    if (ranks == 1 && cell.ranks > 1)
        notes.push_back(
            fmt::format("One rank ran where the nightly has {}, so no collective was exercised.", cell.ranks));
    else if (ranks != cell.ranks)
        notes.push_back(fmt::format("{} ranks ran where the nightly has {}.", ranks, cell.ranks));
    if (!cell.note.empty())
        notes.emplace_back(cell.note);
    return notes;
}

/// Rank 0's times and metrics, as in the nightly. A check fails if it does on any rank.
Trial joint_trial(World& world, const Trial& own) {
    if (world.size() == 1)
        return own;
    std::vector<Trial> trials;
    for (const std::string& line : world.exchange(encode_message(own))) {
        const auto message = decode_message(line);
        if (!message)
            throw std::runtime_error("a rank's result was damaged on its way");
        trials.push_back(std::get<Trial>(*message));
    }
    Trial joint = trials.front();
    for (std::size_t rank = 1; rank < trials.size(); ++rank) {
        for (const Check& check : trials[rank].checks) {
            const auto known = std::ranges::find(joint.checks, check.name, &Check::name);
            if (!check.passed && known != joint.checks.end() && known->passed)
                *known = {check.name, false, fmt::format("On rank {}: {}", rank, check.detail), check.fault};
        }
    }
    return joint;
}

} // namespace

void set_variables(const CellJob& job) {
    // The user's own values win, so that they can be compared.
    for (const auto& [name, value] : cell_of(job).environment)
        ::setenv(name, value, 0);
}

void run_job(const CellJob& job, Rank& rank) {
    const Cell& cell = cell_of(job);
    const Scale scale = rank.settle_scale(job.scale, cell.full_scale_demand(job.ranks), cell_notes(cell, job.ranks));

    int trial = 0;
    WorkloadContext context{.device = rank.device(),
                            .world = rank.world(),
                            .collectives = rank.collectives(),
                            .placement = rank.placement(),
                            .job = job,
                            .scale = scale};
    context.announce = [&](const std::string& stage, double fraction) {
        rank.tell(Progress{job.trials > 1 ? fmt::format("trial {}: {}", trial + 1, stage) : stage,
                           (trial + fraction) / job.trials});
    };
    if (linked_backend() != Backend::cpu)
        context.open_reference = [] { return std::make_unique<CpuDevice>(); };

    const auto workload = cell.set_up(context);
    rank.world().barrier();
    rank.tell(Ready{});
    for (; trial < job.trials; ++trial) {
        const Trial result = joint_trial(rank.world(), workload->run_trial());
        rank.tell(result);
        if (job.until_failure && !result.passed())
            break;
    }
}

} // namespace nightjar::runner
