#pragma once

#include <QString>

namespace SQLite {
class Database;
}

// What is done here becomes a record at once, while it is known what the user had seen.
namespace nightjar {

/// The name by which colleagues know this user: $NIGHTJAR_USER, else the login name.
QString ownName();

/// Of those that have no record yet. A baseline is of one machine, and gets none.
void recordNewEdits(SQLite::Database& database);
/// Likewise. A run that started from no nightly result, or had a fault injected, gets none.
void recordNewOutcomes(SQLite::Database& database);

} // namespace nightjar
