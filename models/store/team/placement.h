#pragma once

namespace SQLite {
class Database;
}

namespace nightjar {

/// Works out anew which lane, project or artifact here each colleague's record is about. Call it when results or
/// records have come or gone. Which finding a record is about is left to the analysis.
void placeRecords(SQLite::Database& database);

} // namespace nightjar
