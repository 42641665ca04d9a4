#pragma once

#include "models/summary/summary_context.h"
#include "views/charts/plot.h"

namespace nightjar {

/// One metric of one cell around the build in focus, with its fitted levels.
Plot findingPlot(const Analysis& analysis, const ChartRequest& request);

/// That plot as a PNG: the ChartRenderer for summaries. It needs a QApplication, but no display.
QByteArray renderChartPng(const Analysis& analysis, const ChartRequest& request);

} // namespace nightjar
