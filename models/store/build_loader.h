#pragma once

#include "models/core/build.h"
#include "models/core/history.h"

#include <QMultiHash>

namespace SQLite {
class Database;
}

namespace nightjar {

/// The cells of every stored matrix.json, by which rows find theirs, whichever was imported first.
class MatrixIndex {
public:
    explicit MatrixIndex(SQLite::Database& database);

    bool isEmpty() const { return m_byFolder.isEmpty(); }
    /// By the folder that the row names. For a file that was moved, by the row's times, which are copied from it.
    std::shared_ptr<const MatrixCell> find(const Result& row, const QString& folder) const;

private:
    using Cell = std::shared_ptr<const MatrixCell>;
    QMultiHash<QString, Cell> m_byFolder;
    QMultiHash<double, Cell> m_byWallClock;
};

/// Fills in the history's builds: all of them, or only the newest of each lane. What `earlier` holds of the same
/// reports is shared and not read again.
void loadBuilds(SQLite::Database& database, History& history, const History& earlier, std::optional<int> mostOfALane);

} // namespace nightjar
