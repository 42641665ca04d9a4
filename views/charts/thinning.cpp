#include "views/charts/thinning.h"

#include "models/core/wording.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

namespace nightjar {

namespace {

/// Only the values that are kept are scaled, which spares a logarithm for each of the others.
QPolygonF extremesByColumn(std::span<const PlotPoint> stretch, const PlotGeometry& geometry) {
    QPolygonF kept;
    const auto keep = [&](const PlotPoint& point) {
        kept.emplace_back(geometry.pixelX(point.x), geometry.pixelY(geometry.scaled(point.y).value_or(0)));
    };
    keep(stretch.front());
    const PlotPoint* const last = &stretch.back();
    for (const PlotPoint* point = stretch.data() + 1; point < last;) {
        const double columnEnd = std::floor(geometry.pixelX(point->x)) + 1;
        const PlotPoint* lowest = point;
        const PlotPoint* highest = point;
        Range held{point->y.value_or(0), point->y.value_or(0)};
        for (++point; point < last && geometry.pixelX(point->x) < columnEnd; ++point) {
            const double y = point->y.value_or(0);
            lowest = y < held.low ? point : lowest;
            highest = y > held.high ? point : highest;
            held = {std::min(held.low, y), std::max(held.high, y)};
        }
        keep(*std::min(lowest, highest));
        if (lowest != highest)
            keep(*std::max(lowest, highest));
    }
    keep(*last);
    return kept;
}

int countInSlot(const Plot& plot, Mark mark, int slot) {
    const auto layer = std::ranges::find(plot.bars, mark, &PlotBars::mark);
    return layer == plot.bars.end() ? 0 : layer->counts.at(slot);
}

} // namespace

bool isDense(const Plot& plot) {
    constexpr std::size_t mostForQtCharts = 100;
    std::size_t count = plot.bars.empty() ? 0 : plot.bars.front().counts.size();
    for (const PlotSeries& series : plot.series)
        count += series.joined ? series.points.size() : 0;
    return count > mostForQtCharts;
}

std::vector<QPolygonF> thinnedLines(const PlotSeries& series, const PlotGeometry& geometry) {
    std::vector<QPolygonF> lines;
    for (const auto stretch : geometry.stretchesOf(geometry.pointsInView(series)))
        lines.push_back(extremesByColumn(stretch, geometry));
    return lines;
}

std::vector<int> thinnedSlots(const Plot& plot, const PlotGeometry& geometry) {
    if (plot.bars.empty())
        return {};
    const auto badness = [&](int slot) {
        return std::pair(countInSlot(plot, Mark::Fail, slot), -countInSlot(plot, Mark::Pass, slot));
    };
    const auto column = [&](int slot) { return std::floor(geometry.pixelX(slot)); };
    const int last =
        std::min(static_cast<int>(plot.bars.front().counts.size()) - 1, static_cast<int>(std::ceil(geometry.x.high)));
    std::vector<int> kept;
    for (int slot = std::max(0, static_cast<int>(geometry.x.low)); slot <= last; ++slot) {
        if (kept.empty() || column(kept.back()) != column(slot))
            kept.push_back(slot);
        else if (badness(slot) > badness(kept.back()))
            kept.back() = slot;
    }
    return kept;
}

void showValuesAsRows(Plot& plot) {
    // In the order in which they appear, so that each new value is a step up.
    std::map<double, double> rows;
    const auto rowOf = [&](double value) {
        const auto [row, isNew] = rows.try_emplace(value, static_cast<double>(rows.size()));
        if (isNew)
            plot.yLabels << exactText(value);
        return row->second;
    };
    for (PlotSeries& series : plot.series) {
        series.levels.clear();
        for (PlotPoint& point : series.points) {
            if (point.y)
                point.y = rowOf(*point.y);
        }
    }
    for (PlotRule& rule : plot.rules)
        rule.y = rowOf(rule.y);
    plot.logScale = false;
}

} // namespace nightjar
