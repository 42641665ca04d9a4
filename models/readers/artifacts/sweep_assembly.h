#pragma once

#include "models/core/artifact.h"

namespace nightjar {

/// One sweep from its report, its launches' rank files, or both. Points are counted from the rank files where there are
/// any, and a count of the report's stands where it is higher, so that neither can hide a varying point.
ParitySweep assembleSweep(std::optional<ParitySweep> report, std::vector<ParityLaunch> launches);

/// Whether a report has the commits, GPU, settings and counts that a sweep of rank files gives.
bool describes(const ParitySweep& report, const ParitySweep& fromRanks);

/// What each launch that is not whole lacks.
QStringList gapsOf(const ParitySweep& sweep);

} // namespace nightjar
