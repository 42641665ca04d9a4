#pragma once

#include "models/analysis/findings/finding.h"
#include "models/analysis/findings/metric_series.h"

namespace nightjar {

/// Steps and creep in a fitted series, and changes in one that should be exactly constant.
std::vector<Change> changesIn(const MetricSeries& series);

} // namespace nightjar
