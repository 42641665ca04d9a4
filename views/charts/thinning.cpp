#include "views/charts/thinning.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace nightjar {
namespace {

QPolygonF extremesByColumn(const QPolygonF& line) {
    QPolygonF kept{line.first()};
    const auto last = line.end() - 1;
    for (auto begin = line.begin() + 1; begin < last;) {
        const double columnEnd = std::floor(begin->x()) + 1;
        const auto end = std::find_if(begin + 1, last, [&](QPointF point) { return point.x() >= columnEnd; });
        const auto [top, bottom] = std::ranges::minmax_element(begin, end, {}, &QPointF::y);
        kept << *std::min(top, bottom);
        if (top != bottom)
            kept << *std::max(top, bottom);
        begin = end;
    }
    return kept << line.last();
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
    forEachStretch(geometry.pointsInView(series), geometry, [&](QPolygonF& stretch) {
        for (QPointF& point : stretch)
            point = {geometry.pixelX(point.x()), geometry.pixelY(point.y())};
        lines.push_back(extremesByColumn(stretch));
    });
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

} // namespace nightjar
