#include "models/analysis/catalog.h"

#include "models/core/error.h"
#include "models/core/metric.h"
#include "models/core/parallel.h"

#include <QHash>
#include <QSet>

#include <algorithm>
#include <map>

namespace nightjar {
namespace {

QStringList cellsOfEntry(QStringList cells, const QString& entry) {
    const QString prefix = entry + "::";
    cells.removeIf([&](const QString& cell) { return !cell.startsWith(prefix); });
    return cells;
}

QSet<QString> metricNamesIn(std::span<const Build* const> builds, const QStringList& cells) {
    struct Cell {
        RowFinder rows;
        const QStringList* lastListed = nullptr;
    };
    std::vector<Cell> wanted;
    for (const QString& cell : cells)
        wanted.push_back({RowFinder(cell)});
    QSet<QString> names;
    const Build* previous = nullptr;
    for (const Build* build : builds) {
        if (const Build* before = std::exchange(previous, build); before != nullptr && build->sharesLayoutWith(*before))
            continue;
        for (qsizetype i = 0; i < cells.size(); ++i) {
            auto& [rows, lastListed] = wanted[i];
            const Result* row = rows.in(*build);
            if (row == nullptr || !isSameName(row->cell, cells[i]))
                continue;
            const QStringList& listed = row->measurements.metrics();
            const QStringList* last = std::exchange(lastListed, &listed);
            if (last == nullptr || *last != listed)
                names.unite({listed.begin(), listed.end()});
        }
    }
    return names;
}

} // namespace

QStringList cellsOf(const BuildList& builds) {
    QSet<QString> seen;
    QStringList entries;
    QHash<QString, QStringList> namedCells;
    const Build* previous = nullptr;
    for (const Build* build : builds) {
        const Build* before = std::exchange(previous, build);
        if (before != nullptr && build->hasCellsOf(*before))
            continue;
        for (const Result& result : build->results) {
            if (result.isOutageMarker() || seen.contains(result.cell))
                continue;
            seen.insert(result.cell);
            if (!namedCells.contains(result.entry))
                entries << result.entry;
            QStringList& ofEntry = namedCells[result.entry];
            if (!result.isWholeEntry())
                ofEntry << result.cell;
        }
    }
    QStringList cells;
    for (const QString& entry : entries)
        cells << (namedCells[entry].isEmpty() ? QStringList{entry} : namedCells[entry]);
    return cells;
}

QStringList metricsOf(const BuildList& builds, const QStringList& cells) {
    constexpr std::size_t buildsAtATime = 500;
    std::vector<QSet<QString>> parts(builds.size() / buildsAtATime + 1);
    forEachInParallel(parts.size(), [&](std::size_t i) {
        const auto rest = std::span(builds).subspan(i * buildsAtATime);
        parts[i] = metricNamesIn(rest.first(std::min(rest.size(), buildsAtATime)), cells);
    });
    QSet<QString> names;
    for (const QSet<QString>& part : parts)
        names.unite(part);
    std::map<int, QStringList> ranked;
    for (const QString& name : names)
        ranked[name == stepTimeMetric ? 0 : metricInfo(name).describesSetup ? 2 : 1] << name;
    QStringList metrics;
    for (auto& [rank, group] : ranked) {
        group.sort();
        metrics << group;
    }
    return metrics;
}

std::optional<QString> findCell(const QStringList& cells, const QString& name) {
    if (cells.contains(name))
        return name;
    const QStringList candidates = cellsOfEntry(cells, name);
    return candidates.size() == 1 ? std::optional(candidates.first()) : std::nullopt;
}

QString resolveCell(const QStringList& cells, const QString& name) {
    if (const auto cell = findCell(cells, name))
        return *cell;
    if (const QStringList candidates = cellsOfEntry(cells, name); !candidates.isEmpty())
        throw InputError("'" + name + "' has several cells; name one of: " + candidates.join(", "));
    constexpr qsizetype mostListed = 20;
    const QString known = cells.mid(0, mostListed).join(", ") + (cells.size() > mostListed ? ", …" : "");
    throw InputError("no cell '" + name + "'" + (cells.isEmpty() ? QString() : "; the cells are: " + known));
}

QString shortCellName(const QStringList& cells, const QString& cell) {
    const QString entry = entryOf(cell);
    return findCell(cells, entry) == cell ? entry : cell;
}

VerdictCounter::VerdictCounter(const QStringList& cells) {
    for (const QString& cell : cells)
        m_wanted << cell << entryOf(cell);
}

VerdictCounts VerdictCounter::count(const BuildList& builds) {
    VerdictCounts counts;
    for (const Build* build : builds) {
        m_lastRows.resize(std::max<std::size_t>(m_lastRows.size(), build->results.size()));
        for (auto last = m_lastRows.begin(); const Result& result : build->results) {
            auto& [cell, isWanted] = *last++;
            if (!isSameName(cell, result.cell))
                std::tie(cell, isWanted) = std::pair(result.cell, m_wanted.contains(result.cell));
            counts.add(result.verdict, isWanted ? 1 : 0);
        }
    }
    return counts;
}

} // namespace nightjar
