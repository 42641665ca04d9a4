#pragma once

#include "models/findings/metric_series.h"

namespace nightjar {

/// Every series with a direction, without failed trials and what the user excluded. `ran` is a lane's builds in which
/// something ran.
std::vector<MetricSeries> collectSeries(const BuildList& ran, const Annotations& annotations);

} // namespace nightjar
