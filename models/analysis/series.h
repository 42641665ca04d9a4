#pragma once

#include "models/domain/build.h"

namespace nightjar {

struct SeriesPoint {
    int index = 0; ///< of the build in the list that the series was made from
    const Build* build = nullptr;
    const Result* result = nullptr; ///< null when the build has no row for the cell
    std::optional<double> value;
    // Noted while the row is at hand, since a second pass over years of rows would wait for memory again.
    std::optional<Verdict> verdict{};
    bool includesStartUp = false; ///< only ever for the step time
};

using Series = std::vector<SeriesPoint>;

/// A point for every build from the cell's first appearance on.
Series seriesOf(const BuildList& builds, const QString& cell, const QString& metric);
/// Faster than one cell at a time, since the rows of one build lie together.
std::vector<Series> seriesOfEach(const BuildList& builds, const QStringList& cells, const QString& metric);

inline constexpr int baselineBuilds = 5;
/// What "% of baseline" divides by: the median of the first few values. None if there are none, or it is zero.
std::optional<double> baselineOf(const Series& series);

/// The time from each build to the next.
std::vector<double> spacingsInDays(const BuildList& builds);

/// For each build, whether nights are missing between it and the one before, going by the lane's usual rhythm.
std::vector<bool> followsGap(const BuildList& builds);

/// Whether the row's mean step time is mostly start-up: it was not timed step by step, or lies far above the p50.
bool stepTimeIncludesStartUp(const Result& result);

/// The caveat to show beside such a step time, or nothing.
QString startUpNote(const Result& result);

} // namespace nightjar
