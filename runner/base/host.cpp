#include "runner/base/host.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>

namespace nightjar::runner {
namespace {

/// The value of the first "key: value" line with that key.
std::optional<std::string> proc_field(const char* path, std::string_view key) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        const auto start = line.find_first_not_of(" \t:", key.size());
        if (line.starts_with(key) && start != std::string::npos)
            return line.substr(start);
    }
    return std::nullopt;
}

std::size_t proc_bytes(const char* path, std::string_view key, std::size_t fallback) {
    const auto kibibytes = proc_field(path, key);
    return kibibytes ? std::stoull(*kibibytes) * 1024 : fallback;
}

} // namespace

std::string processor_name() {
    return proc_field("/proc/cpuinfo", "model name").value_or("CPU");
}

int usable_cores() {
    cpu_set_t cores{};
    return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::size_t host_memory_bytes() {
    return static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
}

std::size_t free_address_space_bytes() {
    rlimit limit{};
    if (::getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return std::numeric_limits<std::size_t>::max();
    return limit.rlim_cur - std::min<std::size_t>(limit.rlim_cur, proc_bytes("/proc/self/status", "VmSize", 0));
}

std::size_t free_host_bytes() {
    return std::min(proc_bytes("/proc/meminfo", "MemAvailable", host_memory_bytes()), free_address_space_bytes());
}

} // namespace nightjar::runner
