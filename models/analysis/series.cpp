#include "models/analysis/series.h"

#include "models/analysis/catalog.h"
#include "models/analysis/statistics.h"
#include "models/core/metric.h"
#include "models/core/wording.h"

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

/// Result::value() for one metric in many rows, which mostly share one list of names.
class MetricFinder {
public:
    explicit MetricFinder(QString metric) : m_metric(std::move(metric)) {}

    /// Null if the row lacks it.
    const double* in(const Result& row) {
        if (const QStringList& names = row.measurements.metrics(); names.constData() != m_names) {
            m_names = names.constData();
            m_place = names.indexOf(m_metric);
        }
        return m_place < 0 ? nullptr : &row.measurements.values()[m_place];
    }

private:
    QString m_metric;
    const QString* m_names = nullptr;
    qsizetype m_place = -1;
};

bool meanIncludesStartUp(double mean, double p50, const Result& result) {
    constexpr double farAbove = 3;
    return (p50 > 0 && mean > farAbove * p50) || result.stepTimeSource == QLatin1String("elapsed_per_iter") ||
           result.stepTimeSource == QLatin1String("wall_clock_total");
}

} // namespace

void forEachPoint(const BuildList& builds, const QStringList& cells, const QString& metric,
                  const std::function<void(std::size_t, const SeriesPoint&)>& visit) {
    struct Reader {
        RowFinder rows;
        MetricFinder value;
        MetricFinder p50{medianStepTimeMetric};
        bool hasAppeared = false;
    };
    std::vector<Reader> readers;
    readers.reserve(cells.size());
    for (const QString& cell : cells)
        readers.push_back({RowFinder(cell), MetricFinder(metric)});
    const bool isStepTime = metric == stepTimeMetric;
    for (int index = 0; index < std::ssize(builds); ++index) {
        for (std::size_t cell = 0; cell < readers.size(); ++cell) {
            Reader& reader = readers[cell];
            prefetchLaterRows(builds, index, reader.rows);
            const Result* row = reader.rows.in(*builds[index]);
            SeriesPoint point{index, builds[index], row, std::nullopt};
            if (const double* value = row != nullptr ? reader.value.in(*row) : nullptr) {
                const double* p50 = isStepTime ? reader.p50.in(*row) : nullptr;
                point.value = *value;
                point.includesStartUp = isStepTime && meanIncludesStartUp(*value, p50 != nullptr ? *p50 : 0, *row);
            }
            reader.hasAppeared |= row != nullptr;
            if (reader.hasAppeared)
                visit(cell, point);
        }
    }
}

Series seriesOf(const BuildList& builds, const QString& cell, const QString& metric) {
    Series series;
    forEachPoint(builds, {cell}, metric, [&](std::size_t, const SeriesPoint& point) { series.push_back(point); });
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

std::optional<double> percentOf(std::optional<double> value, std::optional<double> baseline) {
    return value && baseline ? std::optional(100 * *value / *baseline) : std::nullopt;
}

std::vector<int> placesAmong(const BuildList& all, const BuildList& some) {
    std::vector<int> places;
    places.reserve(some.size());
    for (auto place = all.begin(); const Build* build : some) {
        place = std::find_if(place, all.end(), [&](const Build* other) { return other >= build; });
        places.push_back(place != all.end() && *place == build ? static_cast<int>(place - all.begin()) : -1);
    }
    return places;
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
    return mean && meanIncludesStartUp(*mean, result.value(medianStepTimeMetric).value_or(0), result);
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
