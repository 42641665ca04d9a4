#include "models/analysis/series.h"

#include "models/analysis/row_finder.h"
#include "models/analysis/statistics.h"
#include "models/domain/metric.h"
#include "models/domain/wording.h"

#include <algorithm>

namespace nightjar {

namespace {

/// Each row lies far from that of the night before, so waiting for memory would take longer than all the rest.
/// GCC drops a call that only prefetches, unless it is inlined.
[[gnu::always_inline]] inline void prefetchLaterRows(const BuildList& builds, int index, const RowFinder& rows) {
    constexpr int ahead = 4;
    if (index + 3 * ahead >= std::ssize(builds))
        return;
    __builtin_prefetch(&builds[index + 3 * ahead]->results);
    if (const Result* later = rows.guessIn(*builds[index + 2 * ahead])) {
        __builtin_prefetch(&later->cell);
        __builtin_prefetch(&later->measurements);
        __builtin_prefetch(&later->entry);
    }
    if (const Result* sooner = rows.guessIn(*builds[index + ahead]))
        __builtin_prefetch(sooner->measurements.values().data());
}

bool meanIncludesStartUp(double mean, const Result& result) {
    constexpr double farAbove = 3;
    const auto p50 = result.value(medianStepTimeMetric);
    return (p50 && *p50 > 0 && mean > farAbove * *p50) || result.stepTimeSource == QLatin1String("elapsed_per_iter") ||
           result.stepTimeSource == QLatin1String("wall_clock_total");
}

} // namespace

std::vector<Series> seriesOfEach(const BuildList& builds, const QStringList& cells, const QString& metric) {
    std::vector<Series> all(cells.size());
    for (Series& series : all)
        series.reserve(builds.size());
    std::vector<RowFinder> finders(cells.begin(), cells.end());
    const bool isStepTime = metric == stepTimeMetric;
    for (int index = 0; index < std::ssize(builds); ++index) {
        for (std::size_t k = 0; k < all.size(); ++k) {
            prefetchLaterRows(builds, index, finders[k]);
            const Result* row = finders[k].in(*builds[index]);
            if (row == nullptr && all[k].empty())
                continue;
            SeriesPoint& point = all[k].emplace_back();
            point.index = index;
            point.build = builds[index];
            point.result = row;
            if (row == nullptr)
                continue;
            point.verdict = row->verdict;
            if (const auto value = row->value(metric)) {
                point.value = *value;
                point.includesStartUp = isStepTime && meanIncludesStartUp(*value, *row);
            }
        }
    }
    return all;
}

Series seriesOf(const BuildList& builds, const QString& cell, const QString& metric) {
    return std::move(seriesOfEach(builds, {cell}, metric).front());
}

std::optional<double> baselineOf(const Series& series) {
    std::vector<double> values;
    for (auto point = series.begin(); point != series.end() && values.size() < baselineBuilds; ++point) {
        if (const auto value = point->value)
            values.push_back(*value);
    }
    const double baseline = values.empty() ? 0 : median(values);
    return baseline != 0 ? std::optional(baseline) : std::nullopt;
}

std::vector<double> spacingsInDays(const BuildList& builds) {
    std::vector<double> spacings;
    for (std::size_t i = 1; i < builds.size(); ++i)
        spacings.push_back(daysSinceEpoch(builds[i]->generatedAt) - daysSinceEpoch(builds[i - 1]->generatedAt));
    return spacings;
}

std::vector<bool> followsGap(const BuildList& builds) {
    const std::vector<double> spacings = spacingsInDays(builds);
    // A run that ends some hours late is no gap, and one missing night is. Too few builds show no rhythm: assume daily.
    constexpr double gapFactor = 1.75;
    constexpr std::size_t fewestForRhythm = 4;
    const double usualDays = spacings.size() < fewestForRhythm ? 1.0 : std::max(1.0, median(spacings));
    std::vector<bool> gaps(builds.size(), false);
    for (std::size_t i = 0; i < spacings.size(); ++i)
        gaps[i + 1] = spacings[i] > gapFactor * usualDays;
    return gaps;
}

bool stepTimeIncludesStartUp(const Result& result) {
    const auto mean = result.value(stepTimeMetric);
    return mean && meanIncludesStartUp(*mean, result);
}

QString startUpNote(const Result& result) {
    if (!stepTimeIncludesStartUp(result))
        return {};
    const auto p50 = result.value(medianStepTimeMetric);
    return "The mean step time includes start-up" +
           (p50 ? "; a steady step (step_time_p50) takes " + valueText(medianStepTimeMetric, p50) + '.'
                : QString(": it is elapsed time divided by the steps."));
}

} // namespace nightjar
