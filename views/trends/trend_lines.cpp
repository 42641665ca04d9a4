#include "views/trends/trend_lines.h"

#include "models/analysis/series.h"

namespace nightjar {
namespace {

Mark trendMark(const SeriesPoint& point) {
    // A row that ran spares the look at all the others.
    if (point.result != nullptr && point.result->verdict != Verdict::Skip)
        return point.result->verdict == Verdict::Fail ? Mark::Fail : Mark::None;
    if (point.build->status() == BuildStatus::Broken)
        return Mark::Broken;
    return point.result != nullptr ? Mark::Skip : Mark::None;
}

void scaleToPercent(TrendLine& line, std::optional<double> baseline) {
    line.scale = percentOf(1, baseline);
    for (PlotPoint& point : line.points)
        point.y = percentOf(point.y, baseline);
}

} // namespace

std::vector<TrendLine> trendLines(const BuildList& builds, const BuildAxis& axis, const QStringList& cells,
                                  const TrendOptions& options) {
    std::vector<TrendLine> lines(cells.size(), {{}, 1.0});
    for (TrendLine& line : lines)
        line.points.reserve(builds.size());
    std::vector<Series> firstValues(cells.size());
    forEachPoint(builds, cells, options.metric, [&](std::size_t cell, const SeriesPoint& point) {
        if (lines[cell].points.empty())
            lines[cell].firstBuild = point.index;
        lines[cell].includesStartUp |= point.includesStartUp;
        PlotPoint& drawn = lines[cell].points.emplace_back();
        drawn.x = axis.positions[point.index];
        drawn.mark = trendMark(point);
        drawn.followsGap = axis.gaps[point.index];
        drawn.buildId = point.build->id;
        if (!point.value)
            return;
        const double value = *point.value;
        drawn.y = value;
        if (firstValues[cell].size() < baselineBuilds)
            firstValues[cell].push_back(point);
    });
    for (std::size_t cell = 0; cell < lines.size() && options.asPercent; ++cell)
        scaleToPercent(lines[cell], baselineOf(firstValues[cell]));
    return lines;
}

} // namespace nightjar
