#pragma once

#include <cstddef>
#include <functional>

namespace nightjar {

/// Calls `work` for each index below `count`, on this thread and on any idle cores, and returns when all is done.
void forEachInParallel(std::size_t count, const std::function<void(std::size_t)>& work);

/// Cuts the indices into one run of neighbours for each core.
void forEachPartInParallel(std::size_t count, const std::function<void(std::size_t begin, std::size_t end)>& work);

} // namespace nightjar
