#include "models/analysis/series.h"

#include "models/analysis/catalog.h"
#include "models/core/metric.h"
#include "models/core/statistics.h"
#include "models/core/wording.h"

#include <algorithm>
#include <cmath>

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
        __builtin_prefetch(&later->verdict);
        __builtin_prefetch(&later->entry);
    }
    if (const Result* sooner = rows.guessIn(*builds[index + ahead]))
        __builtin_prefetch(sooner->measurements.values().data());
}

/// Measurements::indexOf() for one metric in many rows, which mostly share one list of metrics.
class MetricFinder {
public:
    explicit MetricFinder(QString metric) : m_metric(std::move(metric)) {}

    qsizetype in(const Result& row) {
        if (const auto* listed = row.measurements.metrics().constData(); std::exchange(m_listed, listed) != listed)
            m_place = row.measurements.indexOf(m_metric);
        return m_place;
    }

private:
    QString m_metric;
    const Metric* const* m_listed = nullptr;
    qsizetype m_place = -1;
};

} // namespace

void forEachPoint(const BuildList& builds, const QStringList& cells, const QString& metric,
                  const std::function<void(std::size_t, const SeriesPoint&)>& visit) {
    struct Reader {
        RowFinder rows;
        MetricFinder value;

        bool hasAppeared = false;
    };
    std::vector<Reader> readers;
    readers.reserve(cells.size());
    for (const QString& cell : cells)
        readers.push_back({RowFinder(cell), MetricFinder(metric)});

    for (int index = 0; index < std::ssize(builds); ++index) {
        for (std::size_t cell = 0; cell < readers.size(); ++cell) {
            Reader& reader = readers[cell];
            prefetchLaterRows(builds, index, reader.rows);
            const Result* row = reader.rows.in(*builds[index]);
            SeriesPoint point{index, builds[index], row, std::nullopt};
            if (const qsizetype place = row != nullptr ? reader.value.in(*row) : -1; place >= 0) {
                const auto [definition, value] = row->measurements.at(place);
                (std::isfinite(value) ? point.value : point.notFinite) = value;
                point.definition = &definition;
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
        // Mostly it is the next one.
        if (place != all.end() && *place != build)
            ++place;
        if (place == all.end() || *place != build)
            place = std::ranges::lower_bound(all, build);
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

bool followsSchedule(const BuildList& builds) {
    constexpr double hoursLate = 4.0 / 24;
    constexpr double unevenness = 0.1;
    constexpr std::size_t fewestToTell = 4;
    const std::vector<double> spacings = spacingsInDays(builds);
    const auto mostly = [&](const auto& holds) {
        return 3 * std::ranges::count_if(spacings, holds) >= 2 * std::ssize(spacings);
    };
    if (std::ranges::all_of(builds, [](const Build* build) { return build->commit.id.isEmpty(); }))
        return true;
    if (spacings.size() < fewestToTell)
        return std::ranges::none_of(spacings, [](double days) { return days < 0.5; });
    const double usual = median(spacings);
    return mostly([](double days) { return days > 0.5 && std::abs(days - std::round(days)) <= hoursLate; }) ||
           (usual >= hoursLate && mostly([&](double days) { return std::abs(days - usual) <= unevenness * usual; }));
}

std::vector<bool> followsGap(const BuildList& builds) {
    const std::vector<double> spacings = spacingsInDays(builds);
    // A run that ends some hours late is no gap, and one missing night is. Too few builds show no rhythm: assume daily.
    constexpr double gapFactor = 1.75;
    constexpr std::size_t fewestForRhythm = 4;
    const double usualDays = spacings.size() < fewestForRhythm ? 1.0 : std::max(1.0, median(spacings));
    std::vector<bool> gaps(builds.size(), false);
    if (!followsSchedule(builds))
        return gaps;
    for (std::size_t i = 0; i < spacings.size(); ++i)
        gaps[i + 1] = spacings[i] > gapFactor * usualDays;
    return gaps;
}

bool stepTimeIncludesStartUp(const Result& result) {
    return result.metric(stepTimeMetric).includesStartUp;
}

QString startUpNote(const Result& result) {
    if (!stepTimeIncludesStartUp(result))
        return {};
    const auto p50 = result.value(medianStepTimeMetric);
    return "The mean step time includes start-up" +
           (p50 ? "; a steady step (step_time_p50) takes " + valueText(result.metric(medianStepTimeMetric), p50) + '.'
                : QString(": it is elapsed time divided by the steps."));
}

} // namespace nightjar
