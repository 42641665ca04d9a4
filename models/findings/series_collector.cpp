#include "models/findings/series_collector.h"

#include <algorithm>
#include <map>

namespace nightjar {
namespace {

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

std::vector<MetricSeries> collectSeries(const BuildList& ran, const Annotations& annotations) {
    SeriesCollector collector(annotations);
    for (const Build* build : ran)
        collector.add(*build);
    return collector.take();
}

} // namespace nightjar
