#pragma once

#include "runner/backends/device.h"
#include "runner/ranks/world.h"

#include <functional>

namespace nightjar::runner {

struct ThreadRank {
    Device& device;
    World& world;
    Collectives& collectives;
};

/// Runs `body` as every rank of a world of threads, on the linked backend. Their all-reduce goes round a ring from
/// `first_term`, as a library's might.
void run_thread_ranks(int size, const std::function<void(const ThreadRank&)>& body, int first_term = 0);

} // namespace nightjar::runner
