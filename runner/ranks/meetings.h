#pragma once

#include <atomic>
#include <cstdint>

namespace nightjar::runner {

/// How many collectives and exchanges this process has entered. All ranks enter the same ones in the same order, so
/// when a run stands still, the rank with the lowest count is the one that the others wait for.
inline std::atomic<std::int64_t> meetings_entered{0};

} // namespace nightjar::runner
