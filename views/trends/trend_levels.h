#pragma once

#include "models/findings/metric_series.h"
#include "views/charts/build_axis.h"

namespace nightjar {

/// The fitted levels under the builds that are shown, multiplied by `scale` as their values are.
std::vector<PlotLevel> trendLevels(std::span<const MetricSeries> fitted, const BuildList& shown, const BuildAxis& axis,
                                   double scale);

} // namespace nightjar
