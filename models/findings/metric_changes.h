#pragma once

#include "models/findings/finding.h"
#include "models/findings/metric_series.h"

namespace nightjar {

/// Steps and creep in a fitted series, and changes in one that should be exactly constant.
std::vector<Change> changesIn(const MetricSeries& series);

} // namespace nightjar
