#include "runner/report/provenance.h"

#include "runner/report/build_info.h"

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

} // namespace nightjar::runner
