#pragma once

#include "models/core/build.h"

#include <QSet>

// What a list of builds contains.

namespace nightjar {

/// Build::find() for one cell in many builds, which mostly have their rows in the same places.
class RowFinder {
public:
    explicit RowFinder(QString cell) : m_cell(std::move(cell)) {}

    const Result* in(const Build& build) {
        if (!build.index)
            return build.find(m_cell);
        if (std::exchange(m_index, build.index.get()) != build.index.get())
            m_place = m_index->placeOf(m_cell);
        return guessIn(build);
    }

    /// The row in the cell's last place, without a look at it.
    const Result* guessIn(const Build& build) const {
        return m_place >= 0 && m_place < build.results.size() ? &build.results[m_place] : nullptr;
    }

private:
    QString m_cell;
    const RowIndex* m_index = nullptr;
    qsizetype m_place = -1;
};

class CellCatalog {
public:
    CellCatalog() = default;
    explicit CellCatalog(const BuildList& builds);

    /// In run order, an entry's cells together. An entry that never produced a cell is listed by its own name.
    const QStringList& names() const { return m_names; }
    QStringList cellsOfEntry(const QString& entry) const { return m_cellsOfEntries.value(entry); }
    /// The entry's name, or the name within the entry, where that is enough to tell the cell from the others.
    QString shortName(const QString& cell) const { return m_shortNames.value(cell, cell); }

private:
    QStringList m_names;
    QHash<QString, QStringList> m_cellsOfEntries;
    QHash<QString, QString> m_shortNames;
};

inline QStringList cellsOf(const BuildList& builds) {
    return CellCatalog(builds).names();
}

/// The metrics that any of the cells has, step time first and set-up values last.
QStringList metricsOf(const BuildList& builds, const QStringList& cells);
/// Each name once, in that order.
QStringList namesInOrder(MetricList metrics);

/// The cell that a user's name means: itself, the only cell of that entry, or the only one that ends so.
std::optional<QString> findCell(const QStringList& cells, const QString& name);
/// The same, but throws InputError, naming the candidates.
QString resolveCell(const QStringList& cells, const QString& name);

/// Counts the rows that belong to the cells. A row for a whole entry counts once.
class VerdictCounter {
public:
    explicit VerdictCounter(QStringList cells) : m_cells(std::move(cells)) {}
    VerdictCounts count(const BuildList& builds);

private:
    QStringList m_cells;
    const RowIndex* m_index = nullptr;
    std::vector<qsizetype> m_places; ///< of the cells' rows in builds with that index
};

} // namespace nightjar
