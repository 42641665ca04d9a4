#include "models/analysis/findings/metric_series.h"

#include "models/analysis/findings/fit_cache.h"
#include "models/analysis/series.h"
#include "models/analysis/versions.h"
#include "models/core/parallel.h"

#include <QHash>

#include <algorithm>
#include <cmath>
#include <map>

namespace nightjar {
namespace {

/// A loss that differs every night has no bits to watch, but it still has a level.
bool isNoisySeries(const MetricSeries& series) {
    if (series.direction == Direction::Lower || series.direction == Direction::Higher)
        return true;
    constexpr std::size_t fewestToTell = 10;
    if (series.direction != Direction::Unchanged)
        return false;
    std::vector<double> sorted;
    std::ranges::unique_copy(series.values, std::back_inserter(sorted));
    std::ranges::sort(sorted);
    const std::size_t distinct = sorted.size() - std::ranges::unique(sorted).size();
    return distinct >= fewestToTell && 2 * distinct > series.values.size();
}

std::vector<detection::Night> nightsOf(const BuildList& ran) {
    std::vector<detection::Night> nights;
    Stack known;
    for (const Build* build : ran) {
        nights.push_back({daysSinceEpoch(build->generatedAt), !stackChanges(known, build->stack).empty()});
        for (const StackPart& part : stackParts()) {
            if (!(build->stack.*part.member).isEmpty())
                known.*part.member = build->stack.*part.member;
        }
    }
    return nights;
}

double sumSquaredResiduals(const MetricSeries& series) {
    double squares = 0;
    for (const detection::Segment& segment : series.fit.segments) {
        for (int i = segment.first; i <= segment.last; ++i)
            squares += std::pow(std::log(series.values[i] / levelAt(segment, i)), 2);
    }
    return squares;
}

/// Rows and their metrics keep their places from night to night, so names are looked up only when they have moved.
class SeriesCollector {
public:
    explicit SeriesCollector(const Annotations& annotations) : m_annotations(annotations) {}

    void add(const Build& build) {
        if (const Build* before = std::exchange(m_previous, &build); before == nullptr || !build.hasCellsOf(*before))
            placeRows(build);
        m_hasExclusions = std::ranges::find(m_annotations.exclusions, build.generatedAt, &Exclusion::buildTime) !=
                          m_annotations.exclusions.end();
        for (auto& [name, entry] : m_entries)
            entry.clean = true;
        for (auto place = m_places.begin(); const Result& result : build.results)
            (place++)->entry->clean &= counts(build, result);
        for (auto place = m_places.begin(); const Result& result : build.results) {
            if (const auto [cell, entry] = *place++; entry->clean || counts(build, result))
                addRow(build, result, *cell, *entry);
        }
    }

    std::vector<MetricSeries> take() { return std::move(m_series); }

private:
    struct EntryState {
        QStringList cells;
        bool clean = true;
    };
    struct MetricState {
        Direction direction = Direction::None;
        bool definesSetup = false;
        bool isEntryDuration = false;
        std::optional<double> setupValue{};
        std::optional<std::size_t> openSeries{};
    };
    struct CellState {
        std::map<QString, MetricState> metrics;
        QStringList listed;              ///< the metrics of its last row
        std::vector<MetricState*> ofRow; ///< in that order
        QString stepTimeSource;
        QStringList cellsOfEntry;

        void closeSeries(const std::function<bool(const QString&)>& ofMetric) {
            for (auto& [name, metric] : metrics) {
                if (ofMetric(name))
                    metric.openSeries.reset();
            }
        }
    };
    struct RowPlace {
        CellState* cell = nullptr;
        EntryState* entry = nullptr;
    };

    bool isExcluded(const Build& build, const QString& cell, const QString& metric = {}) const {
        return m_hasExclusions && m_annotations.exclusionOf(build, cell, metric) != nullptr;
    }

    bool counts(const Build& build, const Result& result) const {
        return isMeasurement(result) && !isExcluded(build, result.cell);
    }

    void placeRows(const Build& build) {
        m_entries.clear();
        m_places.clear();
        for (const Result& result : build.results) {
            m_places.push_back({&m_cells[result.cell], &m_entries[result.entry]});
            m_places.back().entry->cells << result.cell;
        }
    }

    void placeMetrics(CellState& cell, const QStringList& listed) const {
        cell.listed = listed;
        cell.ofRow.clear();
        for (const QString& name : listed) {
            const MetricInfo info = m_annotations.infoOf(name);
            const MetricState fresh{info.direction, definesSetup(name, info), name == entryDurationMetric};
            cell.ofRow.push_back(&cell.metrics.try_emplace(name, fresh).first->second);
        }
    }

    static void closeSeriesOfChangedSetup(CellState& cell, const Result& result, const EntryState& entry) {
        for (auto next = cell.ofRow.begin(); const double value : result.measurements.values()) {
            MetricState& metric = **next++;
            if (metric.definesSetup && std::exchange(metric.setupValue, value).value_or(value) != value)
                cell.closeSeries([](const QString&) { return true; });
        }
        if (!isSameName(result.stepTimeSource, cell.stepTimeSource) && !result.stepTimeSource.isEmpty() &&
            result.value(stepTimeMetric) && !std::exchange(cell.stepTimeSource, result.stepTimeSource).isEmpty())
            cell.closeSeries([](const QString& name) { return name.contains("step_time"); });
        if (!cell.cellsOfEntry.isSharedWith(entry.cells) &&
            std::exchange(cell.cellsOfEntry, entry.cells) != entry.cells)
            cell.closeSeries([](const QString& name) { return name == entryDurationMetric; });
    }

    void addRow(const Build& build, const Result& result, CellState& cell, const EntryState& entry) {
        if (!cell.listed.isSharedWith(result.measurements.metrics()))
            placeMetrics(cell, result.measurements.metrics());
        closeSeriesOfChangedSetup(cell, result, entry);
        // The entry's duration is repeated on each of its cells, and means little once one of them has failed.
        const bool carriesDuration = entry.clean && isSameName(entry.cells.first(), result.cell);
        for (auto next = cell.ofRow.begin(); const auto& [name, value] : result.measurements) {
            MetricState& metric = **next++;
            if (metric.direction == Direction::None || (metric.isEntryDuration && !carriesDuration) ||
                isExcluded(build, result.cell, name))
                continue;
            const std::size_t open = metric.openSeries.value_or(m_series.size());
            if (open == m_series.size()) {
                metric.openSeries = open;
                m_series.push_back({result.cell, name, metric.direction});
            }
            m_series[open].builds.push_back(&build);
            m_series[open].values.push_back(value);
        }
    }

    const Annotations& m_annotations;
    const Build* m_previous = nullptr;
    bool m_hasExclusions = false;
    std::map<QString, CellState> m_cells;
    std::map<QString, EntryState> m_entries; ///< of the build at hand
    std::vector<RowPlace> m_places;          ///< of its rows
    std::vector<MetricSeries> m_series;
};

} // namespace

bool isMeasurement(const Result& result) {
    const bool trialFailed = result.trials && result.trials->failed + result.trials->errored > 0;
    return result.ran() && !result.isWholeEntry() && !trialFailed && result.error.isEmpty();
}

bool definesSetup(const QString& metric, const MetricInfo& info) {
    // These two describe the set-up but are observed, so they can differ between like runs.
    return info.describesSetup && metric != "max_concurrent_requests" && metric != "rank";
}

void fitSeries(const BuildList& ran, std::vector<MetricSeries>& series, const QString& cacheFolder) {
    QHash<QString, int> cellNumbers;
    std::vector<MetricSeries*> noisy;
    for (MetricSeries& one : series) {
        if (!isNoisySeries(one))
            continue;
        cellNumbers.insert(one.cell, cellNumbers.value(one.cell, static_cast<int>(cellNumbers.size())));
        noisy.push_back(&one);
    }
    std::vector<detection::Observations> observations(noisy.size());
    forEachInParallel(noisy.size(), [&](std::size_t i) {
        observations[i] = {cellNumbers.value(noisy[i]->cell), placesAmong(ran, noisy[i]->builds), noisy[i]->values};
    });
    std::vector<detection::Fit> fits = fitLaneCached(nightsOf(ran), observations, cacheFolder);
    forEachInParallel(noisy.size(), [&](std::size_t i) {
        noisy[i]->fit = std::move(fits.at(i));
        noisy[i]->squaredResiduals = sumSquaredResiduals(*noisy[i]);
    });
}

double levelAt(const detection::Segment& segment, int index) {
    if (segment.startValue == segment.endValue || segment.first == segment.last)
        return segment.startValue;
    const double along = static_cast<double>(index - segment.first) / (segment.last - segment.first);
    const double ratio = segment.endValue / segment.startValue;
    return ratio > 0 && std::isfinite(ratio) ? segment.startValue * std::pow(ratio, along)
                                             : std::lerp(segment.startValue, segment.endValue, along);
}

std::vector<MetricSeries> collectSeries(const BuildList& ran, const Annotations& annotations) {
    SeriesCollector collector(annotations);
    for (const Build* build : ran)
        collector.add(*build);
    return collector.take();
}

} // namespace nightjar
