#include "models/analysis/findings/series_collector.h"

#include "models/analysis/findings/copy_watch.h"

#include <QRegularExpression>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace nightjar {
namespace {

using CellAndMetric = std::pair<QString, QString>;

/// One metric of one cell, as the nights go by.
struct MetricState {
    const Metric* definition = nullptr; ///< null while the cell's rows lack it
    const Metric* lastDefinition = nullptr;
    QString method{};
    bool definesSetup = false;
    bool countsFailures = false;
    bool isReportedOnlyAboveZero = false;
    int listedSince = 0; ///< in rows of its cell
    int positives = 0;
    int zeros = 0;
    std::optional<double> last{};
    std::optional<std::size_t> openSeries{};
    // Indices into the changes.
    std::optional<std::size_t> absence{};
    std::optional<std::size_t> invalidity{};
    std::vector<std::size_t> setupChanges{};
};

struct CellState {
    std::map<QString, MetricState> metrics;
    MetricList listed;               ///< the metrics of its last row
    std::vector<MetricState*> ofRow; ///< in that order
    std::vector<MetricState*> absent;
    QStringList cellsOfEntry;
    const Build* last = nullptr;
    int rows = 0;
    CopyWatch copies;
};

struct EntryState {
    QStringList cells;
    bool clean = true;
};

/// "latency" for "latency_ms" and "latencyUs".
QString withoutUnit(const QString& name) {
    static const QRegularExpression unit(R"([\W_]*([nuµm]?s(ec(ond)?s?)?|[kmg]i?b|bytes)\W*$)",
                                         QRegularExpression::CaseInsensitiveOption);
    return name.toLower().remove(unit);
}

/// Rows and their metrics keep their places from night to night, so names are looked up only when they have moved.
class SeriesCollector {
public:
    /// `varying` are set-up values in name only.
    SeriesCollector(const Annotations& annotations, std::set<CellAndMetric> varying)
        : m_annotations(annotations), m_varying(std::move(varying)) {}

    void add(const Build& build) {
        if (const Build* before = std::exchange(m_previous, &build);
            before == nullptr || !build.sharesRowsWith(*before))
            placeRows(build);
        m_hasExclusions = std::ranges::count(m_annotations.exclusions, build.generatedAt, &Exclusion::buildTime) > 0;
        for (auto& [name, entry] : m_entries)
            entry.clean = true;
        for (auto place = m_places.begin(); const Result& row : build.results)
            (place++)->entry->clean &= counts(build, row);
        for (auto place = m_places.begin(); const Result& row : build.results) {
            if (const auto [cell, entry] = *place++; entry->clean || counts(build, row))
                addRow(build, row, *cell, *entry);
        }
    }

    /// The set-up values that changed too often to be part of a set-up.
    std::set<CellAndMetric> varyingSetup() const {
        constexpr int fewestChanges = 3;
        std::set<CellAndMetric> varying;
        for (const auto& [name, cell] : m_cells) {
            for (const auto& [metric, state] : cell.metrics) {
                if (const auto changes = std::ssize(state.setupChanges);
                    changes >= fewestChanges && 4 * changes > cell.rows)
                    varying.emplace(name, metric);
            }
        }
        return varying;
    }

    CollectedSeries take() {
        for (auto& [name, cell] : m_cells)
            std::ranges::move(cell.copies.takeChanges(), std::back_inserter(m_changes));
        return {std::move(m_series), std::move(m_changes)};
    }

private:
    struct RowPlace {
        CellState* cell = nullptr;
        EntryState* entry = nullptr;
    };

    bool isExcluded(const Build& build, const QString& cell, const QString& metric = {}) const {
        return m_hasExclusions && m_annotations.exclusionOf(build, cell, metric) != nullptr;
    }

    bool counts(const Build& build, const Result& row) const {
        return isMeasurement(row) && !isExcluded(build, row.cell);
    }

    void placeRows(const Build& build) {
        m_entries.clear();
        m_places.clear();
        for (const Result& row : build.results) {
            m_places.push_back({&m_cells[row.cell], &m_entries[row.entry]});
            m_places.back().entry->cells << row.cell;
        }
    }

    void addRow(const Build& build, const Result& row, CellState& cell, const EntryState& entry) {
        if (cell.listed != row.measurements.metrics())
            placeMetrics(build, row, cell);
        for (const MetricState* metric : cell.absent)
            m_changes[metric->absence.value_or(0)].item.episode.lastSeen = &build;
        noteSetup(build, row, cell, entry);
        const bool isCopy = cell.copies.isCopy(build, row);
        const bool lostWork = hasLostWork(row, cell);
        // What belongs to the entry is repeated on each of its cells, and means little once one of them has failed.
        const bool carriesEntry = entry.clean && entry.cells.first() == row.cell;
        for (auto next = cell.ofRow.begin(); const double value : row.measurements.values()) {
            MetricState& metric = **next++;
            const Metric& definition = *metric.definition;
            if (definition.describesRun() || (definition.isOfEntry && !carriesEntry) ||
                isExcluded(build, row.cell, definition.name))
                continue;
            const bool isUsable = !definition.isNoisy() || (!isCopy && !lostWork);
            if (!noteIfInvalid(build, row.cell, cell, metric, value) && isUsable)
                append(build, row.cell, metric, value);
        }
        cell.last = &build;
        ++cell.rows;
    }

    void append(const Build& build, const QString& cell, MetricState& metric, double value) {
        const std::size_t open = metric.openSeries.value_or(m_series.size());
        if (open == m_series.size()) {
            metric.openSeries = open;
            m_series.push_back({cell, metric.definition->name, metric.definition});
        }
        m_series[open].builds.push_back(&build);
        m_series[open].values.push_back(value);
        metric.last = value;
        ++(value > 0 ? metric.positives : metric.zeros);
    }

    std::size_t addChange(FindingKind kind, const QString& cell, const MetricState& metric, const Build* lastGood,
                          const Build& build, std::optional<double> after) {
        const Metric* definition = metric.lastDefinition;
        m_changes.push_back({kind,
                             {.cell = cell,
                              .metric = definition->name,
                              .before = metric.last,
                              .after = after,
                              .episode = {lastGood, &build, &build},
                              .definition = definition}});
        return m_changes.size() - 1;
    }

    /// Requests that fail are quick, so the timings beside them are of less work. Failures that are usual are no
    /// reason.
    static bool hasLostWork(const Result& row, const CellState& cell) {
        for (auto next = cell.ofRow.begin(); const double value : row.measurements.values()) {
            if (const MetricState& metric = **next++;
                metric.countsFailures && value > 0 && 2 * metric.positives < cell.rows)
                return true;
        }
        return false;
    }

    bool noteIfInvalid(const Build& build, const QString& name, const CellState& cell, MetricState& metric,
                       double value) {
        const Metric& definition = *metric.definition;
        const bool needsTime =
            (definition.role == Role::Timing || definition.role == Role::Rate) && definition.isNoisy();
        if (std::isfinite(value) && (value > 0 || !needsTime || metric.positives == 0 || metric.zeros > 0)) {
            if (const auto over = std::exchange(metric.invalidity, {}))
                m_changes[*over].item.episode.recovered = &build;
            return false;
        }
        // Something unknown that never was a number, such as the deviation of one sample, has not gone wrong.
        if (!metric.invalidity && (metric.last || definition.direction != Direction::None))
            metric.invalidity =
                addChange(FindingKind::InvalidValue, name, metric, metric.last ? cell.last : nullptr, build, value);
        if (metric.invalidity)
            m_changes[*metric.invalidity].item.episode.lastSeen = &build;
        return true;
    }

    void noteSetup(const Build& build, const Result& row, CellState& cell, const EntryState& entry) {
        for (auto next = cell.ofRow.begin(); const double value : row.measurements.values()) {
            MetricState& metric = **next++;
            if (!metric.definesSetup || !std::isfinite(value))
                continue;
            if (metric.last.value_or(value) != value) {
                noteSetupChange(build, row.cell, cell, metric, value);
                for (auto& [name, other] : cell.metrics)
                    other.openSeries.reset();
            } else if (!metric.setupChanges.empty()) {
                m_changes[metric.setupChanges.back()].item.episode.lastSeen = &build;
            }
            metric.last = value;
        }
        if (!cell.cellsOfEntry.isSharedWith(entry.cells) &&
            std::exchange(cell.cellsOfEntry, entry.cells) != entry.cells) {
            for (MetricState* metric : cell.ofRow) {
                if (metric->definition->isOfEntry)
                    metric->openSeries.reset();
            }
        }
    }

    void noteSetupChange(const Build& build, const QString& name, const CellState& cell, MetricState& metric,
                         double value) {
        if (!metric.setupChanges.empty())
            m_changes[metric.setupChanges.back()].item.episode.recovered = &build;
        metric.setupChanges.push_back(addChange(FindingKind::SetupChange, name, metric, cell.last, build, value));
    }

    const Metric& definitionIn(const QString& cell, const Metric& read) const {
        const Metric& own = m_annotations.adjusted(read);
        if (own.role != Role::Setup || !m_varying.contains({cell, own.name}))
            return own;
        Metric unknown = own;
        unknown.role = Role::Unknown;
        return intern(unknown);
    }

    void placeMetrics(const Build& build, const Result& row, CellState& cell) {
        std::vector<MetricState*> gone = std::exchange(cell.ofRow, {});
        cell.listed = row.measurements.metrics();
        for (const Metric* metric : cell.listed)
            cell.ofRow.push_back(&cell.metrics[metric->name]);
        const std::set<MetricState*> listed(cell.ofRow.begin(), cell.ofRow.end());
        std::erase_if(gone, [&](MetricState* metric) { return listed.contains(metric); });

        for (auto next = cell.ofRow.begin(); const auto& [read, value] : row.measurements) {
            MetricState& metric = **next++;
            const Metric& definition = definitionIn(row.cell, read);
            if (metric.lastDefinition == nullptr)
                takeOverFromOldName(metric, definition, gone);
            const bool arrives = metric.definition == nullptr;
            const bool isNew = metric.lastDefinition == nullptr;
            redefine(metric, definition);
            if (arrives)
                metric.listedSince = cell.rows;
            if (const auto over = std::exchange(metric.absence, {})) {
                m_changes[*over].item.episode.recovered = &build;
                std::erase(cell.absent, &metric);
            }
            if (isNew && definition.direction == Direction::Zero && value > 0 && cell.last != nullptr) {
                metric.isReportedOnlyAboveZero = true;
                append(*cell.last, row.cell, metric, 0);
            }
        }
        for (MetricState* metric : gone)
            noteGone(build, row.cell, cell, *metric);
    }

    /// A metric that ends as the same one in another unit begins was renamed, and its series goes on.
    static void takeOverFromOldName(MetricState& metric, const Metric& definition, std::vector<MetricState*>& gone) {
        const auto old = std::ranges::find_if(gone, [&](const MetricState* other) {
            return unitFactor(other->definition->unit, definition.unit) &&
                   withoutUnit(other->definition->name) == withoutUnit(definition.name);
        });
        if (old != gone.end()) {
            metric = std::exchange(**old, {});
            gone.erase(old);
        }
    }

    void redefine(MetricState& metric, const Metric& definition) {

        const Metric* before = std::exchange(metric.lastDefinition, &definition);
        metric.definition = &definition;
        if (before == &definition)
            return;
        metric.definesSetup = definition.role == Role::Setup;
        metric.countsFailures = countsFailures(definition);
        const bool isSameUnit =
            before == nullptr || before->unit == definition.unit || before->unit.isEmpty() || definition.unit.isEmpty();
        const auto factor = isSameUnit ? std::optional(1.0) : unitFactor(before->unit, definition.unit);
        const bool isSameMethod =
            definition.method.isEmpty() || metric.method.isEmpty() || metric.method == definition.method;
        if (!definition.method.isEmpty())
            metric.method = definition.method;
        if (!factor || !isSameMethod) {
            metric.openSeries.reset();
        } else if (metric.openSeries) {
            MetricSeries& series = m_series[*metric.openSeries];
            series.metric = definition.name;
            series.definition = &definition;
            for (double& value : *factor != 1 ? std::span(series.values) : std::span<double>())
                value *= *factor;
        }
    }

    void noteGone(const Build& build, const QString& name, CellState& cell, MetricState& metric) {
        // One that comes and goes is optional.
        constexpr int rowsThatMakeItUsual = 5;
        const bool wasUsual = cell.rows - metric.listedSince >= std::min(cell.rows, rowsThatMakeItUsual);
        const Metric& definition = *metric.definition;
        if (metric.isReportedOnlyAboveZero) {
            append(build, name, metric, 0);
        } else if (wasUsual && !definition.describesRun() && !definition.isOfEntry) {
            metric.absence = addChange(FindingKind::Missing, name, metric, cell.last, build, {});
            cell.absent.push_back(&metric);
        }
        metric.definition = nullptr;
    }

    const Annotations& m_annotations;
    std::set<CellAndMetric> m_varying;
    const Build* m_previous = nullptr;
    bool m_hasExclusions = false;
    std::map<QString, CellState> m_cells;
    std::map<QString, EntryState> m_entries; ///< of the build at hand
    std::vector<RowPlace> m_places;          ///< of its rows
    std::vector<MetricSeries> m_series;
    std::vector<Change> m_changes;
};

} // namespace

CollectedSeries collectSeries(const BuildList& ran, const Annotations& annotations) {
    const auto collect = [&](std::set<CellAndMetric> varying) {
        SeriesCollector collector(annotations, std::move(varying));
        for (const Build* build : ran)
            collector.add(*build);
        return collector;
    };
    SeriesCollector first = collect({});
    // Otherwise each night would start a new series, and nothing would ever be compared.
    const std::set<CellAndMetric> varying = first.varyingSetup();
    return varying.empty() ? first.take() : collect(varying).take();
}

} // namespace nightjar
