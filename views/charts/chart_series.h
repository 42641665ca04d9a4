#pragma once

#include "views/charts/axis_ticks.h"
#include "views/charts/plot_geometry.h"

class QCategoryAxis;
class QChart;

// A Plot's lines, boxes, bars and ticks as Qt Charts objects.
namespace nightjar {

/// Replaces the chart's series. Their y values are on the geometry's scale.
void setChartSeries(QChart& chart, const Plot& plot, const PlotGeometry& geometry);

void setAxisTicks(QCategoryAxis& axis, Range range, const std::vector<Tick>& ticks);

} // namespace nightjar
