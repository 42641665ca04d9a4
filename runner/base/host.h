#pragma once

#include <cstddef>
#include <string>

namespace nightjar::runner {

std::string processor_name();
/// Those that this process may run on.
int usable_cores();
std::size_t host_memory_bytes();

/// What this process may still map under its limit (`ulimit -v`).
std::size_t free_address_space_bytes();

/// What this process can still allocate without swapping or reaching that limit.
std::size_t free_host_bytes();

} // namespace nightjar::runner
