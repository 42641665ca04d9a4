// A worker without arguments reports its backend's inventory; given a job, it then runs it. Only the supervisor starts
// it.

#include "runner/backends/backend.h"
#include "runner/backends/cpu/cpu_device.h"
#include "runner/backends/out_of_memory.h"
#include "runner/protocol/wire.h"
#include "runner/workloads/catalog.h"
#include "runner/workloads/workload.h"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

namespace nightjar::runner {
namespace {

void send(const Message& message) {
    // The first newline ends any line that a library left open.
    fmt::print("\n{}\n", encode_message(message));
    std::fflush(stdout);
}

void run_job(const Job& job) {
    const Cell* cell = find_cell(job.cell);
    if (cell == nullptr)
        throw std::invalid_argument("this worker does not know the cell " + job.cell);

    send(Progress{"opening the device", 0});
    const auto device = open_device();
    const Scale scale =
        job.scale.value_or(device->free_bytes() >= cell->full_scale_bytes() ? Scale::full : Scale::small);
    send(ScaleChosen{scale});

    int trial = 0;
    WorkloadContext context{.device = *device, .job = job, .scale = scale};
    context.announce = [&](const std::string& stage, double fraction) {
        send(Progress{job.trials > 1 ? fmt::format("trial {}: {}", trial + 1, stage) : stage,
                      (trial + fraction) / job.trials});
    };
    if (linked_backend() != Backend::cpu)
        context.open_reference = [] { return std::make_unique<CpuDevice>(); };

    const auto workload = cell->set_up(context);
    send(Ready{});
    for (; trial < job.trials; ++trial)
        send(workload->run_trial());
}

Failure out_of_memory_failure(std::string_view cause) {
    return {Fault::out_of_memory, fmt::format("Out of memory: {}. Free some memory, or try --scale small.", cause)};
}

int serve(const char* job) {
    try {
        const Inventory inventory = take_inventory();
        send(inventory);
        if (job != nullptr && !inventory.devices.empty())
            run_job(decode_job(job));
        return EXIT_SUCCESS;
    } catch (const OutOfMemory& error) {
        send(out_of_memory_failure(error.what()));
    } catch (const std::bad_alloc&) {
        send(out_of_memory_failure("could not allocate host memory"));
    } catch (const std::exception& error) {
        send(Failure{Fault::error, fmt::format("The worker failed: {}.", error.what())});
    }
    return EXIT_FAILURE;
}

} // namespace
} // namespace nightjar::runner

int main(int argc, char** argv) {
    // Skip the libraries' exit handlers: OpenBLAS's joins threads that, short of memory, never finish starting.
    std::_Exit(nightjar::runner::serve(argc > 1 ? argv[1] : nullptr));
}
