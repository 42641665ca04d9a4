#pragma once

#include "models/core/build.h"

#include <QSet>

// What a list of builds contains.

namespace nightjar {

/// Build::find() for one cell in many builds. A cell keeps its place from night to night, so that is tried first.
class RowFinder {
public:
    explicit RowFinder(QString cell) : m_cell(std::move(cell)) {}

    const Result* in(const Build& build) {
        if (m_place < build.results.size() && isSameName(build.results[m_place].cell, m_cell))
            return &build.results[m_place];
        const Result* row = build.find(m_cell);
        if (row != nullptr)
            m_place = row - build.results.data();
        return row;
    }

    /// The row in the cell's last place, without a look at it.
    const Result* guessIn(const Build& build) const {
        return m_place < build.results.size() ? &build.results[m_place] : nullptr;
    }

private:
    QString m_cell;
    qsizetype m_place = 0;
};

/// In run order, an entry's cells together. An entry that never produced a cell is listed by its own name.
QStringList cellsOf(const BuildList& builds);

/// The metrics that any of the cells has, step time first and set-up values last.
QStringList metricsOf(const BuildList& builds, const QStringList& cells);

/// The cell that a user's name means: itself, or the only cell of that entry.
std::optional<QString> findCell(const QStringList& cells, const QString& name);
/// The same, but throws InputError, naming the candidates.
QString resolveCell(const QStringList& cells, const QString& name);

/// The entry's name where that is enough to tell the cell from the others.
QString shortCellName(const QStringList& cells, const QString& cell);

/// Counts the rows that belong to the cells. A row for a whole entry counts once.
class VerdictCounter {
public:
    explicit VerdictCounter(const QStringList& cells);
    VerdictCounts count(const BuildList& builds);

private:
    QSet<QString> m_wanted;
    std::vector<std::pair<QString, bool>> m_lastRows; ///< the cell last seen in each place, and whether it is wanted
};

} // namespace nightjar
