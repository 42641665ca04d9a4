#pragma once

namespace SQLite {
class Database;
}

namespace nightjar {

/// Schema 4 stored secrets as they came. This hides them in such a database, which keeps its schema, in the caller's
/// transaction. If it returns true, the file's unused space may still hold some. Throws EnvironmentError if a
/// source's token cannot be kept elsewhere.
bool hideSecretsOfSchema4(SQLite::Database& database);

} // namespace nightjar
