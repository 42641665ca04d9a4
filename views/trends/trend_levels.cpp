#include "views/trends/trend_levels.h"

#include "models/analysis/series.h"

namespace nightjar {
namespace {

Mark stepMark(const MetricSeries& series, const detection::Segment& before, const detection::Segment& segment) {
    if (segment.provisional)
        return Mark::Unclear;
    if (series.direction == Direction::Unchanged)
        return Mark::Changed;
    return isWorse(series.direction, segment.startValue > before.endValue) ? Mark::Worse : Mark::Better;
}

/// Where each of the series' builds is drawn, if it is.
std::vector<std::optional<double>> positionsOf(const MetricSeries& series, const BuildList& shown,
                                               const BuildAxis& axis) {
    std::vector<std::optional<double>> positions;
    positions.reserve(series.builds.size());
    for (const int place : placesAmong(shown, series.builds))
        positions.push_back(place < 0 ? std::nullopt : std::optional(axis.positions[place]));
    return positions;
}

} // namespace

std::vector<PlotLevel> trendLevels(std::span<const MetricSeries> fitted, const BuildList& shown, const BuildAxis& axis,
                                   double scale) {
    std::vector<PlotLevel> levels;
    for (const MetricSeries& series : fitted) {
        const auto positions = positionsOf(series, shown, axis);
        const auto& segments = series.fit.segments;
        for (std::size_t s = 0; s < segments.size(); ++s) {
            const detection::Segment& segment = segments[s];
            PlotLevel level{.noise = series.fit.noise};
            for (int i = segment.first; i <= segment.last; ++i) {
                if (const auto x = positions[i])
                    level.line.emplace_back(*x, scale * levelAt(segment, i));
            }
            if (level.line.empty())
                continue;
            if (segment.startValue == segment.endValue && level.line.size() > 2)
                level.line = {level.line.front(), level.line.back()};
            // The step lies somewhere between two builds, and is drawn half way.
            const auto before = s > 0 ? positions[segment.first - 1] : std::nullopt;
            if (segment.stepsIn && before && positions[segment.first]) {
                level.step = stepMark(series, segments[s - 1], segment);
                level.stepX = (*before + level.line.front().x()) / 2;
            }
            levels.push_back(std::move(level));
        }
    }
    return levels;
}

} // namespace nightjar
