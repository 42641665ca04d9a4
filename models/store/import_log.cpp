#include "models/store/import_log.h"

#include "models/core/error.h"
#include "models/store/backup.h"
#include "models/store/database.h"
#include "models/store/sql_values.h"
#include "models/store/team/placement.h"

#include <algorithm>

namespace nightjar {

std::vector<PastImport> listImports(const QString& databasePath) {
    std::vector<PastImport> imports;
    withDatabase(databasePath, Access::Read, [&](SQLite::Database& database) {
        SQLite::Statement query(database, "SELECT id, made_at, origin, project, added FROM imports ORDER BY id");
        const auto text = [&](int index) { return sql::text(query.getColumn(index)); };
        while (query.executeStep())
            imports.push_back(
                {query.getColumn(0).getInt64(), sql::time(query.getColumn(1)), text(2), text(3), text(4)});
    });
    return imports;
}

QString removeImport(const QString& databasePath, qint64 id) {
    if (std::ranges::count(listImports(databasePath), id, &PastImport::id) == 0)
        throw InputError(QString("there is no import %1; 'nightjar imports' lists them").arg(id));
    // A feed keeps only its newest nights, so the older ones may exist nowhere else.
    QString backup = databasePath + QString(".before-removing-%1.backup").arg(id);
    backUp(databasePath, backup, true);
    withDatabase(databasePath, Access::Write, [&](SQLite::Database& database) {
        for (const char* step : {"DELETE FROM artifact_parts WHERE import_id = ?1",

                                 "DELETE FROM documents WHERE kind != 'artifact' AND id IN (SELECT id FROM "
                                 "document_origins WHERE import_id = ?1)",
                                 "DELETE FROM imports WHERE id = ?1"}) {
            SQLite::Statement statement(database, step);
            sql::bound(statement, id).exec();
        }
        database.exec("DELETE FROM artifacts WHERE id NOT IN (SELECT artifact_id FROM artifact_parts WHERE document_id "
                      "IS NOT NULL)");
        // Another import's sweep may share a document that this one stored first.
        database.exec("DELETE FROM documents WHERE kind = 'artifact' AND id NOT IN (SELECT document_id FROM "
                      "artifact_parts WHERE document_id IS NOT NULL)");
        placeRecords(database);
    });
    return backup;
}

} // namespace nightjar
