#pragma once

#include "models/analysis/findings/finding.h"

namespace nightjar {

/// Failures, flaky cells and cells that went missing. `ran` is a lane's builds in which something ran, so that a dead
/// night is no news about any cell.
std::vector<Change> verdictChanges(const BuildList& ran, const Annotations& annotations);

/// One for each run of builds in which nothing ran.
std::vector<Finding> outages(const BuildList& lane);

/// One for each break in the lane's own rhythm. `lane` must include excluded builds: they did arrive.
std::vector<Finding> missingNights(const BuildList& lane);

/// Whether the cell stands for a recorded command that succeeded in this build, which then has only its results.
bool passedWithoutRow(const Build& build, const QString& cell);

} // namespace nightjar
