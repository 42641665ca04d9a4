#pragma once

#include "views/charts/plot.h"
#include "views/charts/plot_geometry.h"

#include <QPolygonF>

// What is drawn of a plot that has more values than pixels. The plot keeps them all, for hovers and clicks.

namespace nightjar {

/// Whether the plot's lines and bars are too many for Qt Charts, which lays out each one, in view or not.
bool isDense(const Plot& plot);

/// The series' unbroken stretches in view, in pixels. Of each stretch they keep the ends, and the lowest and highest
/// point of every pixel column.
std::vector<QPolygonF> thinnedLines(const PlotSeries& series, const PlotGeometry& geometry);

/// The slots in view whose bars are drawn: in each pixel column the one with the most failures, then the fewest passes.
std::vector<int> thinnedSlots(const Plot& plot, const PlotGeometry& geometry);

/// Gives each distinct value a row of its own, named in full. For checksums, whose distances mean nothing.
void showValuesAsRows(Plot& plot);

} // namespace nightjar
