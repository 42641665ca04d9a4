#pragma once

#include "models/analysis/findings/metric_series.h"
#include "views/charts/axes.h"
#include "views/trends/trend_plots.h"

#include <limits>

namespace nightjar {

/// One cell's values along an axis of builds, in the units that are plotted.
struct TrendLine {
    std::vector<PlotPoint> points; ///< one for every build from the cell's first appearance on
    std::optional<double> scale;   ///< from a measured value to a plotted one; none for a percentage without a baseline
    bool includesStartUp = false;
    int firstBuild = std::numeric_limits<int>::max(); ///< the index of the first point's, if there is one
    std::vector<PlotSpread> spreads{};
};

/// A line for each cell. `axis` is that of `builds`.
std::vector<TrendLine> trendLines(const BuildList& builds, const BuildAxis& axis, const QStringList& cells,
                                  const TrendOptions& options);

/// The fitted levels under the builds that are shown, multiplied by `scale` as their values are.
std::vector<PlotLevel> trendLevels(std::span<const MetricSeries> fitted, const BuildList& shown, const BuildAxis& axis,
                                   double scale);

} // namespace nightjar
