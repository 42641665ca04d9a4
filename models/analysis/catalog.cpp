#include "models/analysis/catalog.h"

#include "models/core/error.h"
#include "models/core/metric.h"
#include "models/core/parallel.h"

#include <QHash>
#include <QSet>

#include <algorithm>
#include <map>
#include <set>

namespace nightjar {
namespace {

QStringList cellsBeginningWith(QStringList cells, const QString& entry) {
    const QString prefix = entry + "::";
    cells.removeIf([&](const QString& cell) { return !cell.startsWith(prefix); });
    return cells;
}

QSet<const Metric*> metricsIn(std::span<const Build* const> builds, const QSet<QString>& cells) {
    QSet<const Metric*> metrics;
    const Build* previous = nullptr;
    for (const Build* build : builds) {
        if (const Build* before = std::exchange(previous, build); before != nullptr && build->sharesRowsWith(*before))
            continue;
        const MetricList* lastListed = nullptr;
        for (const Result& row : build->results) {
            const MetricList& listed = row.measurements.metrics();
            if ((lastListed == nullptr || *lastListed != listed) && cells.contains(row.cell)) {
                metrics.unite({listed.begin(), listed.end()});
                lastListed = &listed;
            }
        }
    }
    return metrics;
}

/// The name of a project's only suite tells none of its cells from another.
QHash<QString, QString> namesWithinSuite(const QString& entry, const QStringList& cells, const QSet<QString>& taken) {
    constexpr qsizetype fewestInASuite = 10;
    QHash<QString, QString> names;
    for (const QString& cell : cells.size() >= fewestInASuite ? cells : QStringList()) {
        if (const QString name = cell.mid(entry.size() + 2); !name.isEmpty() && !taken.contains(name))
            names.insert(cell, name);
    }
    return names;
}

} // namespace

CellCatalog::CellCatalog(const BuildList& builds) {
    QSet<QString> seen;
    QStringList entries;
    QHash<QString, QSet<QString>> entriesOfProjects;
    const Build* previous = nullptr;
    for (const Build* build : builds) {
        if (const Build* before = std::exchange(previous, build); before != nullptr && build->sharesRowsWith(*before))
            continue;
        for (const Result& row : build->results) {
            if (row.isOutageMarker() || seen.contains(row.cell))
                continue;
            if (!m_cellsOfEntries.contains(row.entry))
                entries << row.entry;
            entriesOfProjects[build->project] << row.entry;
            QStringList& ofEntry = m_cellsOfEntries[row.entry];
            if (!row.isWholeEntry()) {
                ofEntry << row.cell;
                seen << row.cell;
            }
        }
    }
    for (const QString& entry : entries) {
        QStringList& ofEntry = m_cellsOfEntries[entry];
        if (ofEntry.isEmpty() && !seen.contains(entry))
            ofEntry << entry;
        if (ofEntry.size() == 1 && !seen.contains(entry))
            m_shortNames.insert(ofEntry.first(), entry);
        m_names << ofEntry;
    }
    for (const QSet<QString>& own : entriesOfProjects) {
        if (own.size() == 1)
            m_shortNames.insert(namesWithinSuite(*own.begin(), m_cellsOfEntries.value(*own.begin()), seen));
    }
}

QStringList metricsOf(const BuildList& builds, const QStringList& cells) {
    constexpr std::size_t buildsAtATime = 500;
    const QSet<QString> wanted(cells.begin(), cells.end());
    std::vector<QSet<const Metric*>> parts(builds.size() / buildsAtATime + 1);
    forEachInParallel(parts.size(), [&](std::size_t i) {
        const auto rest = std::span(builds).subspan(i * buildsAtATime);
        parts[i] = metricsIn(rest.first(std::min(rest.size(), buildsAtATime)), wanted);
    });
    MetricList metrics;
    for (const QSet<const Metric*>& part : parts)
        metrics << part.values();
    return namesInOrder(metrics);
}

QStringList namesInOrder(MetricList metrics) {
    std::ranges::sort(metrics, {}, [](const Metric* metric) {
        return std::tuple(metric->name != stepTimeMetric, metric->describesRun(), metric->name);
    });
    QStringList names;
    for (const Metric* metric : metrics)
        names << metric->name;
    names.removeDuplicates();
    return names;
}

std::optional<QString> findCell(const QStringList& cells, const QString& name) {
    if (cells.contains(name))
        return name;
    QStringList candidates = cellsBeginningWith(cells, name);
    if (candidates.isEmpty())
        std::ranges::copy_if(cells, std::back_inserter(candidates),
                             [end = QString("::" + name)](const QString& cell) { return cell.endsWith(end); });
    return candidates.size() == 1 ? std::optional(candidates.first()) : std::nullopt;
}

QString resolveCell(const QStringList& cells, const QString& name) {
    if (const auto cell = findCell(cells, name))
        return *cell;
    if (const QStringList candidates = cellsBeginningWith(cells, name); !candidates.isEmpty())
        throw InputError("'" + name + "' has several cells; name one of: " + candidates.join(", "));
    constexpr qsizetype mostListed = 20;
    const QString known = cells.mid(0, mostListed).join(", ") + (cells.size() > mostListed ? ", …" : "");
    throw InputError("no cell '" + name + "'" + (cells.isEmpty() ? QString() : "; the cells are: " + known));
}

VerdictCounts VerdictCounter::count(const BuildList& builds) {
    VerdictCounts counts;
    for (const Build* build : builds) {
        if (std::exchange(m_index, build->index.get()) != build->index.get()) {
            std::set<qsizetype> places;
            for (const QString& cell : m_cells)
                places.insert(m_index->placeOf(cell));
            m_places.assign(places.upper_bound(-1), places.end());
        }
        for (const qsizetype place : m_places)
            counts.add(build->results[place].verdict);
    }
    return counts;
}

} // namespace nightjar
