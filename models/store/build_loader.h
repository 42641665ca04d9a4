#pragma once

#include "models/core/history.h"
#include "models/store/build_parts.h"

#include <map>

namespace SQLite {
class Database;
}

namespace nightjar {

/// The reports of one build in the order in which they were stored, without their rows.
using StoredReports = std::vector<BuildPart>;

/// Oldest first. Where a lane's result files come from several machines, each gets a lane such as "results@h100". That
/// is decided here, from all that is stored, so that the order of imports does not matter.
std::vector<StoredReports> listBuilds(SQLite::Database& database);

/// What users noted under a lane follows its build when the lane is divided among machines, or becomes one again.
class CurrentLanes {
public:
    explicit CurrentLanes(SQLite::Database& database) : m_database(database) {}
    QString of(const QString& notedLane, Timestamp buildTime);

private:
    SQLite::Database& m_database;
    std::optional<std::map<Timestamp, QStringList>> m_lanesAt;
};

/// All that are stored under this lane and time, of any machine.
StoredReports listReports(SQLite::Database& database, const QString& lane, Timestamp time);

/// All that were made from result files, in the order in which they were stored.
StoredReports listResultReports(SQLite::Database& database, const QString& lane);

/// Reads their rows, and adds them to `parts`.
void loadParts(SQLite::Database& database, const StoredReports& reports, BuildParts& parts);

/// Fills in the history's builds, after its annotations: all of them, or only the newest of each lane. What `earlier`
/// holds of the same reports is shared and not read again.
void loadBuilds(SQLite::Database& database, History& history, const History& earlier, std::optional<int> mostOfALane);

} // namespace nightjar
