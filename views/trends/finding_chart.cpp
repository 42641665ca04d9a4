#include "views/trends/finding_chart.h"

#include "views/charts/chart_grid.h"
#include "views/trends/trend_plots.h"

#include <algorithm>

namespace nightjar {

Plot findingPlot(const Analysis& analysis, const ChartRequest& request) {
    constexpr std::ptrdiff_t buildsEitherSide = 45;
    const BuildList lane = analysis.history->inLane(request.lane);
    const auto focus = std::ranges::find(lane, request.focus);
    const BuildList around(focus - std::min(buildsEitherSide, focus - lane.begin()),
                           focus + std::min(buildsEitherSide, lane.end() - focus));
    const TrendData data{analysis, around, {{request.cell, analysis.shortName(request.cell)}}};
    return trendPlots(data, {request.metric}).front();
}

QByteArray renderChartPng(const Analysis& analysis, const ChartRequest& request) {
    ChartGrid chart({});
    chart.setAttribute(Qt::WA_DontShowOnScreen);
    chart.setFrameShape(QFrame::NoFrame);
    chart.resize(680, 260);
    chart.setPlots({findingPlot(analysis, request)});
    chart.show();
    return chart.toPng();
}

} // namespace nightjar
