#include "runner/worker/job_runner.h"

#include "runner/backends/backend.h"
#include "runner/backends/cpu/cpu_device.h"
#include "runner/backends/cpu/host_info.h"
#include "runner/protocol/wire.h"
#include "runner/ranks/mpi.h"
#include "runner/worker/channel.h"
#include "runner/workloads/default_scale.h"
#include "runner/workloads/workload.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

namespace nightjar::runner {
namespace {

std::string host_name() {
    std::array<char, 256> name{};
    ::gethostname(name.data(), name.size() - 1);
    return name.data();
}

std::unique_ptr<World> join_world(int ranks) {
    if (ranks == 1)
        return std::make_unique<World>();
    auto world = std::make_unique<MpiWorld>();
    act_as_rank(world->rank());
    if (world->size() != ranks) {
        throw std::runtime_error(fmt::format("the launcher made a world of {} where {} ranks were asked for; see that "
                                             "it agrees with --ranks and belongs to {}",
                                             world->size(), ranks, MpiWorld::version()));
    }
    return world;
}

struct Seat {
    std::unique_ptr<Device> device;
    Placement placement;
};

/// The ranks of a host take its devices in turn.
Seat take_seat(World& world, std::size_t device_count) {
    const std::string host = host_name();
    const auto hosts = world.exchange(host);
    const auto earlier_on_host = std::count(hosts.begin(), hosts.begin() + world.rank(), host);
    Seat seat{open_device(static_cast<int>(earlier_on_host % device_count)),
              {.hosts = static_cast<int>(std::set(hosts.begin(), hosts.end()).size()),
               .ranks_on_host = static_cast<int>(std::ranges::count(hosts, host))}};
    // By identity, since a launcher may show each rank a different GPU as its first.
    const auto devices = world.exchange(host + " " + seat.device->identity());
    for (const std::string& device : devices) {
        seat.placement.most_on_one_device =
            std::max(seat.placement.most_on_one_device, static_cast<int>(std::ranges::count(devices, device)));
    }
    return seat;
}

std::vector<std::string> placement_notes(const Cell& cell, int ranks, const Placement& placement) {
    std::vector<std::string> notes;
    if (ranks == 1 && cell.ranks > 1)
        notes.push_back(
            fmt::format("One rank ran where the nightly has {}, so no collective was exercised.", cell.ranks));
    else if (ranks != cell.ranks)
        notes.push_back(fmt::format("{} ranks ran where the nightly has {}.", ranks, cell.ranks));
    if (linked_backend() != Backend::cpu && placement.most_on_one_device > 1) {
        notes.push_back(fmt::format("{} ranks shared one GPU and talked over sockets, so {} was not exercised, and the "
                                    "times are mostly those of taking turns.",
                                    placement.most_on_one_device,
                                    linked_backend() == Backend::cuda ? "NVLink" : "xGMI"));
    }
    if (placement.hosts > 1) {
        notes.push_back(
            fmt::format("The ranks ran on {} hosts. They saw only the variables that the launcher passes on, "
                        "and the device and libraries named are rank 0's.",
                        placement.hosts));
    }
    if (!cell.note.empty())
        notes.emplace_back(cell.note);
    return notes;
}

/// The same on every rank: small if any of them lacks the memory or the speed.
void choose_scale(Setup& setup, const Job& job, const Cell& cell, World& world, const Seat& seat) {
    if (job.scale) {
        setup.scale = *job.scale;
        return;
    }
    const Resources resources{.gpu = linked_backend() != Backend::cpu,
                              .free_bytes = seat.device->free_bytes(),
                              .cores = usable_cores(),
                              .ranks = world.size(),
                              .placement = seat.placement};
    const auto reasons = world.exchange(why_full_scale_does_not_fit(cell.full_scale_demand(world.size()), resources));
    if (const auto reason = std::ranges::find_if_not(reasons, &std::string::empty); reason != reasons.end()) {
        setup.scale = Scale::small;
        setup.notes.push_back(*reason);
    }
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

void run_job(const Job& job, const Cell& cell, const Inventory& inventory) {
    const auto world = join_world(job.ranks.value_or(cell.ranks));
    const auto tell = [speaks = world->rank() == 0](const Message& message) {
        if (speaks)
            send(message);
    };

    tell(Progress{"opening the device", 0});
    const Seat seat = take_seat(*world, inventory.devices.size());
    Setup setup{.notes = placement_notes(cell, world->size(), seat.placement)};
    Interconnect interconnect;
    if (world->size() > 1) {
        OpenBlas::limit_threads(usable_cores() / seat.placement.ranks_on_host);
        tell(Progress{"connecting the ranks", 0});
        interconnect = connect_ranks(*seat.device, *world, seat.placement);
        setup.libraries = interconnect.libraries;
        setup.libraries["MPI"] = MpiWorld::version();
    }
    choose_scale(setup, job, cell, *world, seat);
    tell(setup);

    int trial = 0;
    WorkloadContext context{.device = *seat.device,
                            .world = *world,
                            .collectives = interconnect.collectives.get(),
                            .placement = seat.placement,
                            .job = job,
                            .scale = setup.scale};
    context.announce = [&](const std::string& stage, double fraction) {
        tell(Progress{job.trials > 1 ? fmt::format("trial {}: {}", trial + 1, stage) : stage,
                      (trial + fraction) / job.trials});
    };
    if (linked_backend() != Backend::cpu)
        context.open_reference = [] { return std::make_unique<CpuDevice>(); };

    const auto workload = cell.set_up(context);
    world->barrier();
    tell(Ready{});
    for (; trial < job.trials; ++trial) {
        const Trial result = joint_trial(*world, workload->run_trial());
        tell(result);
        if (job.until_failure && !result.passed())
            break;
    }
    if (world->size() > 1)
        MpiWorld::finish();
}

} // namespace nightjar::runner
