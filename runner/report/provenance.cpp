#include "runner/report/provenance.h"

#include "runner/base/build_info.h"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <random>

namespace nightjar::runner {

std::string provider_name(Backend backend) {
    return fmt::format("{}{}-v1", provider_prefix, name_of(backend));
}

std::string commit_name() {
    return fmt::format("nightjar-{}{}{}", NIGHTJAR_RUNNER_VERSION, built_commit().empty() ? "" : "+", built_commit());
}

std::string random_run_id() {
    std::random_device source;
    return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

std::string iso_timestamp(std::chrono::system_clock::time_point time) {
    const auto whole = std::chrono::floor<std::chrono::seconds>(time);
    return fmt::format("{:%FT%T}.{:06}+00:00", fmt::gmtime(std::chrono::system_clock::to_time_t(whole)),
                       std::chrono::floor<std::chrono::microseconds>(time - whole).count());
}

} // namespace nightjar::runner
