#pragma once

#include "models/domain/build.h"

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

} // namespace nightjar
