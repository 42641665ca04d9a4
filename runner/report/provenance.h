#pragma once

#include "runner/base/vocabulary.h"

#include <chrono>
#include <string>

// How the files of `parity`, `check` and `diff` say where they come from.

namespace nightjar::runner {

inline constexpr std::string_view provider_prefix = "nightjar-runner-";

std::string provider_name(Backend backend);
/// The runner's version, with its commit if that is known.
std::string commit_name();
std::string random_run_id();

/// In UTC, spelled as in the nightly's reports.
std::string iso_timestamp(std::chrono::system_clock::time_point time);

} // namespace nightjar::runner
