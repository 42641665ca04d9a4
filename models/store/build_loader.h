#pragma once

#include "models/core/build.h"
#include "models/core/history.h"

namespace SQLite {
class Database;
}

namespace nightjar {

/// Fills in the history's builds, after its annotations: all of them, or only the newest of each lane. What `earlier`
/// holds of the same reports is shared and not read again.
void loadBuilds(SQLite::Database& database, History& history, const History& earlier, std::optional<int> mostOfALane);

} // namespace nightjar
