#include "views/charts/plot_geometry.h"

#include "models/core/parallel.h"

#include <QLineF>

#include <algorithm>
#include <cmath>
#include <limits>

namespace nightjar {
namespace {

double tallestBar(const Plot& plot) {
    int tallest = 1;
    for (std::size_t slot = 0; slot < plot.bars.front().counts.size(); ++slot) {
        int height = 0;
        for (const PlotBars& layer : plot.bars)
            height += layer.counts.at(slot);
        tallest = std::max(tallest, height);
    }
    return tallest;
}

} // namespace

std::span<const PlotPoint> PlotGeometry::pointsInView(const PlotSeries& series) const {
    const auto& points = series.points;
    if (!series.joined)
        return points;
    const auto first = std::ranges::lower_bound(points, x.low, {}, &PlotPoint::x);
    const auto last = std::ranges::upper_bound(points, x.high, {}, &PlotPoint::x);
    return {first == points.begin() ? first : first - 1, last == points.end() ? last : last + 1};
}

std::vector<std::span<const PlotPoint>> PlotGeometry::stretchesOf(std::span<const PlotPoint> points) const {
    const auto isShown = [this](const PlotPoint& point) { return point.y && canShow(*point.y); };
    const auto continues = [&](const PlotPoint& point) { return isShown(point) && !point.followsGap; };
    std::vector<std::span<const PlotPoint>> stretches;
    for (auto begin = std::ranges::find_if(points, isShown); begin != points.end();) {
        const auto end = std::find_if_not(begin + 1, points.end(), continues);
        if (end - begin > 1)
            stretches.emplace_back(begin, end);
        begin = std::find_if(end, points.end(), isShown);
    }
    return stretches;
}

std::optional<QPointF> PlotGeometry::place(const PlotPoint& point) const {
    const auto value = scaled(point.y);
    if (!x.contains(point.x) || (!value && point.mark == Mark::None))
        return std::nullopt;
    return QPointF(pixelX(point.x), value ? pixelY(*value) : area.bottom());
}

bool PlotGeometry::hasValues(const Plot& plot) const {
    const auto visible = [this](const PlotPoint& point) { return x.contains(point.x) && scaled(point.y); };
    const auto anyVisible = [&](const PlotSeries& series) {
        return std::ranges::any_of(pointsInView(series), visible);
    };
    return !plot.bars.empty() || std::ranges::any_of(plot.series, anyVisible);
}

Range PlotGeometry::fittedY(const Plot& plot) const {
    if (plot.fixedY)
        return *plot.fixedY;
    if (!plot.bars.empty())
        return {0, tallestBar(plot) * 1.08};

    return fittedY(std::span(&plot, 1));
}

Range PlotGeometry::fittedY(std::span<const Plot> plots) const {
    const auto hold = [this](Range& range, double value) {
        if (canShow(value))
            range = {std::min(range.low, value), std::max(range.high, value)};
    };
    std::vector<const PlotSeries*> all;
    for (const Plot& plot : plots) {
        for (const PlotSeries& series : plot.series)
            all.push_back(&series);
    }
    Range held{std::numeric_limits<double>::infinity(), -std::numeric_limits<double>::infinity()};
    std::vector<Range> ofSeries(all.size());
    forEachInParallel(all.size(), [&](std::size_t i) {
        Range range = held;
        for (const PlotPoint& point : pointsInView(*all[i])) {
            if (point.y && x.contains(point.x))
                hold(range, *point.y);
        }
        for (const PlotSpread& spread : all[i]->spreads) {
            if (x.contains(spread.x)) {
                hold(range, spread.y.low);
                hold(range, spread.y.high);
            }
        }
        ofSeries[i] = range;
    });
    for (const Range range : ofSeries)
        held = {std::min(held.low, range.low), std::max(held.high, range.high)};
    if (held.low > held.high)
        return {0, 1};
    for (const Plot& plot : plots) {
        for (const PlotRule& rule : plot.rules)
            hold(held, rule.y);
    }
    const double middle = (held.low + held.high) / 2;
    if (const double least = plots.front().leastRelativeSpan * std::abs(middle); held.span() < least)
        held = {middle - least / 2, middle + least / 2};
    if (logScale)
        held = {std::log10(held.low), std::log10(held.high)};
    const double constantMargin = logScale ? 0.05 : held.low == 0 ? 1 : std::abs(held.low) * 0.05;
    const double margin = held.span() > 0 ? held.span() * 0.14 : constantMargin;
    return {held.low - margin, held.high + margin};
}

std::optional<PointRef> PlotGeometry::pointNear(const Plot& plot, QPointF pixel) const {
    double nearest = 24;
    std::optional<PointRef> found;
    for (int s = 0; s < std::ssize(plot.series); ++s) {
        for (int p = 0; p < std::ssize(plot.series[s].points); ++p) {
            const auto position = place(plot.series[s].points[p]);
            if (const double distance = position ? QLineF(*position, pixel).length() : nearest; distance < nearest) {
                nearest = distance;
                found = {s, p};
            }
        }
    }
    return found;
}

} // namespace nightjar
