#include "models/store/source_store.h"

#include "models/store/database.h"
#include "models/store/sql_values.h"

namespace nightjar {
namespace {

bool deleteSource(SQLite::Database& database, const QString& location) {
    SQLite::Statement remove(database, "DELETE FROM sources WHERE location = ?");
    return sql::bound(remove, location).exec() > 0;
}

} // namespace

std::vector<Source> loadSources(const QString& databasePath) {
    std::vector<Source> sources;
    withDatabase(databasePath, Access::Read, [&](SQLite::Database& database) {
        SQLite::Statement query(database, "SELECT location, project, token_variable, id, consent, etag, last_modified, "
                                          "checked_at, problem, options FROM sources ORDER BY id");
        const auto text = [&](int index) { return sql::text(query.getColumn(index)); };
        while (query.executeStep()) {
            const auto checkedAt = sql::optionalTime(query.getColumn(7));
            sources.push_back({text(0),
                               text(1),
                               text(2),
                               query.getColumn(3).getInt64(),
                               text(4),
                               {text(5), text(6)},
                               checkedAt,
                               text(8),
                               optionsOfText(query.getColumn(9).getString())});
        }
    });
    return sources;
}

SeenFiles loadSeenFiles(const QString& databasePath, qint64 sourceId) {
    SeenFiles files;
    withDatabase(databasePath, Access::Read, [&](SQLite::Database& database) {
        SQLite::Statement query(database,
                                "SELECT path, bytes, modified, is_of_sweep FROM source_files WHERE source_id = ?");
        for (sql::bound(query, sourceId); query.executeStep();)
            files.insert(sql::text(query.getColumn(0)), {query.getColumn(1).getInt64(), sql::time(query.getColumn(2)),
                                                         query.getColumn(3).getInt() != 0});
    });
    return files;
}

void storeSource(const QString& databasePath, const Source& source) {
    withDatabase(databasePath, Access::Write, [&](SQLite::Database& database) {
        deleteSource(database, source.location);
        SQLite::Statement insert(
            database,
            "INSERT INTO sources (location, project, token_variable, consent, options) VALUES (?, ?, ?, ?, ?)");
        sql::bound(insert, source.location, source.project, source.tokenVariable, source.consent,
                   optionsText(source.options))
            .exec();
    });
}

bool forgetSource(const QString& databasePath, const QString& location) {
    bool existed = false;
    withDatabase(databasePath, Access::Write,
                 [&](SQLite::Database& database) { existed = deleteSource(database, location); });
    return existed;
}

void storeCheck(SQLite::Database& database, const Source& source, const SeenFiles& read) {
    SQLite::Statement update(
        database,
        "UPDATE sources SET etag = ?, last_modified = ?, checked_at = ?, problem = ? WHERE id = ? AND consent = ?");
    // Another process may have removed the source meanwhile.
    if (sql::bound(update, source.validators.etag, source.validators.lastModified, now(), source.problem, source.id,
                   source.consent)
            .exec() == 0)
        return;
    SQLite::Statement insert(
        database,
        "INSERT OR REPLACE INTO source_files (source_id, path, bytes, modified, is_of_sweep) VALUES (?, ?, ?, ?, ?)");
    for (const auto& [path, file] : read.asKeyValueRange())
        sql::bound(insert, source.id, path, file.bytes, file.modified, file.isOfSweep).exec();
}

} // namespace nightjar
