#pragma once

#include "models/analysis/findings/finding.h"
#include "models/analysis/findings/metric_series.h"

// Where a series has too few builds on one side of a step for the detector's word to be the last.
namespace nightjar {

/// Adds a step in the first three builds, if their samples show it. Widens the bracket of a step that only a night or
/// two keep out of a long gap in the history, so that it takes in the gap.
void reviseThinEvidence(const MetricSeries& series, std::vector<Change>& changes);

} // namespace nightjar
