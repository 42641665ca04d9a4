#pragma once

#include "models/core/build.h"

#include <functional>

namespace nightjar {

struct SeriesPoint {
    int index = 0; ///< of the build in the list that the series was made from
    const Build* build = nullptr;
    const Result* result = nullptr; ///< null when the build has no row for the cell
    std::optional<double> value;
    std::optional<double> notFinite{};  ///< in place of a value
    const Metric* definition = nullptr; ///< null when nothing was measured

    std::optional<double> measured() const { return value ? value : notFinite; }
};

using Series = std::vector<SeriesPoint>;

/// A point for every build from the cell's first appearance on.
Series seriesOf(const BuildList& builds, const QString& cell, const QString& metric);
/// Visits those points for several cells, build by build. Over years of rows that is faster than one cell at a time.
void forEachPoint(const BuildList& builds, const QStringList& cells, const QString& metric,
                  const std::function<void(std::size_t cell, const SeriesPoint&)>& visit);

inline constexpr int baselineBuilds = 5;
/// What "% of baseline" divides by: the median of the first few values. None if there are none, or it is zero.
std::optional<double> baselineOf(const Series& series);
std::optional<double> percentOf(std::optional<double> value, std::optional<double> baseline);

/// The index in `all` of each of `some`, or -1. Both point into one array of builds, and `all` is in its order.
std::vector<int> placesAmong(const BuildList& all, const BuildList& some);

/// The time from each build to the next.
std::vector<double> spacingsInDays(const BuildList& builds);

/// A schedule starts its builds at one time of day or at even intervals, while commits come when they come.
bool followsSchedule(const BuildList& builds);

/// For each build, whether nights are missing between it and the one before, going by the lane's usual rhythm.
std::vector<bool> followsGap(const BuildList& builds);

/// Whether the row's mean step time is mostly start-up.
bool stepTimeIncludesStartUp(const Result& result);

/// The caveat to show beside such a step time, or nothing.
QString startUpNote(const Result& result);

} // namespace nightjar
