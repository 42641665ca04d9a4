// A worker without arguments reports its backend's inventory; given a job, it then runs it. Only the supervisor starts
// it, through a launcher if the job has several ranks.

#include "runner/backends/backend.h"
#include "runner/base/vocabulary.h"
#include "runner/protocol/wire.h"
#include "runner/worker/worker.h"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

namespace nightjar::runner {
namespace {

template <typename Kind>
void serve_job(const Kind& job) {
    set_variables(job);
    if (const auto rank = rank_in_environment(); rank && job.ranks > 1)
        act_as_rank(*rank);

    const Inventory inventory = take_inventory();
    if (own_rank().value_or(0) == 0 || inventory.devices.empty())
        send(inventory);
    if (inventory.devices.empty())
        return;
    Rank rank(job.ranks, inventory.devices.size());
    run_job(job, rank);
    rank.finish();
}

std::string of_own_rank(std::string_view preposition) {
    const auto rank = own_rank();
    return rank ? fmt::format(" {} rank {}", preposition, *rank) : "";
}

Failure out_of_memory_failure(std::string_view cause) {
    return {Fault::out_of_memory,
            fmt::format("Out of memory{}: {}. Free some memory, or try --scale small.", of_own_rank("on"), cause)};
}

int serve(const char* job) {
    try {
        if (job == nullptr)
            send(take_inventory());
        else
            std::visit([](const auto& kind) { serve_job(kind); }, decode_job(job));
        return EXIT_SUCCESS;
    } catch (const OutOfMemory& error) {
        send(out_of_memory_failure(error.what()));
    } catch (const std::bad_alloc&) {
        send(out_of_memory_failure("could not allocate host memory"));
    } catch (const std::exception& error) {
        send(Failure{Fault::error, fmt::format("The worker{} failed: {}.", of_own_rank("of"), error.what())});
    }
    return EXIT_FAILURE;
}

} // namespace
} // namespace nightjar::runner

int main(int argc, char** argv) {
    const int status = nightjar::runner::serve(argc > 1 ? argv[1] : nullptr);
    std::fflush(stdout); // What libraries have logged.
    // Skip the libraries' exit handlers: OpenBLAS's joins threads that, short of memory, never finish starting.
    std::_Exit(status);
}
