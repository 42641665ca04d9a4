#include "models/analysis/series.h"

#include "models/analysis/row_finder.h"
#include "models/analysis/statistics.h"
#include "models/domain/metric.h"
#include "models/domain/wording.h"

#include <algorithm>

namespace nightjar {

Series seriesOf(const BuildList& builds, const QString& cell, const QString& metric) {
    Series series;
    series.reserve(builds.size());
    RowFinder rows(cell);
    for (int index = 0; index < std::ssize(builds); ++index) {
        // Each row lies far from the one before, so waiting for memory would take longer than all the rest.
        if (constexpr int ahead = 8; index + 2 * ahead < std::ssize(builds)) {
            if (const Result* later = rows.guessIn(*builds[index + 2 * ahead]))
                __builtin_prefetch(&later->measurements);
            if (const Result* sooner = rows.guessIn(*builds[index + ahead]))
                __builtin_prefetch(sooner->measurements.values().data());
        }

        const Result* result = rows.in(*builds[index]);
        if (result != nullptr || !series.empty())
            series.push_back({index, builds[index], result, result != nullptr ? result->value(metric) : std::nullopt});
    }
    return series;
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
    constexpr double farAbove = 3;
    const auto mean = result.value(stepTimeMetric);
    if (!mean)
        return false;
    const auto p50 = result.value(medianStepTimeMetric);
    return (p50 && *p50 > 0 && *mean > farAbove * *p50) || result.stepTimeSource == QLatin1String("elapsed_per_iter") ||
           result.stepTimeSource == QLatin1String("wall_clock_total");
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
