#pragma once

#include <QString>

namespace SQLite {
class Database;
}

namespace nightjar {

/// Copies what is committed in `database`, which must be in no transaction. The copy appears at `target`, and replaces
/// what was there, only once it is whole, on the disk, and without the secrets that schema 4 stored. Throws
/// EnvironmentError if it cannot be written.
void writeSnapshot(const SQLite::Database& database, const QString& target);

/// A whole and consistent copy, also while another process writes. It appears at `target` only once it is complete.
/// Throws nightjar::Error, also if something is there already and `replace` is false.
void backUp(const QString& databasePath, const QString& target, bool replace);

/// "nightjar-2026-09-02-163005.sqlite"
QString suggestedBackupName(const QString& databasePath);

} // namespace nightjar
