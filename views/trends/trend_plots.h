#pragma once

#include "models/analysis/analysis.h"
#include "models/report/subject.h"
#include "views/charts/plot.h"

namespace nightjar {

struct TrendOptions {
    enum class Axis { Builds, Calendar, Property };

    QString metric;
    Axis axis = Axis::Builds;
    QString property{}; ///< the key, for that axis
    bool overlaid = false;
    bool asPercent = false;
    bool logScale = false;
};

struct TrendCell {
    QString cell;
    QString label;
    int style = 0;
};

struct TrendData {
    const Analysis& analysis;
    BuildList builds;
    std::vector<TrendCell> cells;
    AnalysisPtr owner{}; ///< of `analysis`; with it, plots that are out of view can get their values later
};

/// One plot when overlaid, else one for each cell. None without builds or cells.
std::vector<Plot> trendPlots(const TrendData& data, const TrendOptions& options);

/// One metric of one cell around the build in focus, with its fitted levels.
Plot findingPlot(const Analysis& analysis, const ChartRequest& request);

/// That plot as a PNG: the ChartRenderer for summaries. It needs a QApplication, but no display.
QByteArray renderChartPng(const Analysis& analysis, const ChartRequest& request);

} // namespace nightjar
