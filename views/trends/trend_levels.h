#pragma once

#include "models/analysis/series.h"
#include "models/findings/metric_series.h"
#include "views/charts/build_axis.h"

namespace nightjar {

/// The fitted levels under the points that are shown, multiplied by `scale` as those are.
std::vector<PlotLevel> trendLevels(std::span<const MetricSeries> fitted, const Series& shown, const BuildAxis& axis,
                                   double scale);

} // namespace nightjar
