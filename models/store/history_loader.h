#pragma once

#include "models/core/artifact.h"
#include "models/core/history.h"

namespace SQLite {
class Database;
}

namespace nightjar {

/// In the order of import, each with its file's own time. With an id, only that one.
std::vector<Artifact> loadArtifacts(SQLite::Database& database, std::optional<qint64> id = {});

/// Reports that `earlier` holds are not read again. `mostOfALane` leaves out the older nights of a longer lane, which
/// makes the history partial. Throws nightjar::Error.
HistoryPtr loadHistory(const QString& databasePath, const History& earlier = {}, std::optional<int> mostOfALane = {});

/// Equal to a History's `generation` while the store has not changed. Throws nightjar::Error.
qint64 storeGeneration(const QString& databasePath);

} // namespace nightjar
