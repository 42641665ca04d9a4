#include "models/store/trace_store.h"

#include "models/core/secrets.h"
#include "models/store/database.h"
#include "models/store/sql_values.h"
#include "models/store/store_writer.h"

#include <QCryptographicHash>

namespace nightjar {

std::optional<Profile> TraceCatalog::load(const QString& label,
                                          const std::function<bool(const TraceOwner&)>& belongs) const {
    if (std::ranges::none_of(traces, belongs, &StoredTrace::owner))
        return std::nullopt;
    std::vector<Trace> loaded;
    withDatabase(databasePath, Access::Read, [&](SQLite::Database& database) {
        // By more than the id, which an import that was removed since may have handed on.
        SQLite::Statement query(
            database, "SELECT source, reduced FROM traces JOIN documents USING (id) WHERE id = ? AND time = ?");
        for (const StoredTrace& stored : traces) {
            if (!belongs(stored.owner) || !sql::bound(query, stored.id, stored.owner.time).executeStep())
                continue;
            const SQLite::Column packed = query.getColumn(1);
            loaded.push_back(unpackTrace({static_cast<const char*>(packed.getBlob()), packed.getBytes()}));
            loaded.back().source = sql::text(query.getColumn(0));
        }
    });
    return loaded.empty() ? std::nullopt : std::optional(profileOf(label, std::move(loaded)));
}

TraceCatalog loadTraceCatalog(SQLite::Database& database, const QString& databasePath) {
    TraceCatalog catalog{databasePath, {}};
    SQLite::Statement query(database, "SELECT id, lane, time, cell, subject, is_after, label FROM traces ORDER BY id");
    const auto text = [&](int index) { return sql::text(query.getColumn(index)); };
    while (query.executeStep())
        catalog.traces.push_back(
            {query.getColumn(0).getInt64(),
             {text(1), sql::time(query.getColumn(2)), text(3), text(4), query.getColumn(5).getInt() != 0, text(6)}});
    return catalog;
}

bool addTrace(StoreWriter& writer, const TraceOwner& owner, const QString& source, const QByteArray& packed) {
    const QString place = QStringList{owner.lane, isoText(owner.time.value_or(Timestamp())), owner.cell, owner.subject,
                                      QString::number(owner.isAfter ? 1 : 0)}
                              .join('\n');
    const QByteArray digest =
        QCryptographicHash::hash(place.toUtf8() + qUncompress(packed), QCryptographicHash::Sha256).toHex();
    const auto id = writer.addDocument("trace", {"{}", "trace:" + digest.toStdString(), source});
    if (id) {
        SQLite::Statement insert(writer.database(), "INSERT INTO traces (id, lane, time, cell, subject, is_after, "
                                                    "label, reduced) VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
        sql::bound(insert, *id, owner.lane, owner.time, owner.cell, owner.subject, owner.isAfter ? 1 : 0,
                   withoutSecrets(owner.label), packed)
            .exec();
    }
    return id.has_value();
}

bool hasTraceFrom(SQLite::Database& database, const QString& project, const QString& source, const QByteArray& packed) {
    SQLite::Statement query(database, "SELECT 1 FROM traces JOIN documents USING (id) JOIN document_origins USING (id) "
                                      "WHERE project IS ? AND source = ? AND reduced = ?");
    return sql::bound(query, project, source, packed).executeStep();
}

std::vector<ReportPlace> listReportPlaces(SQLite::Database& database) {
    SQLite::Statement query(
        database,
        "SELECT id, lane, generated_at, commit_id, source, project, import_id FROM builds JOIN documents USING (id) "
        "JOIN document_origins USING (id) ORDER BY generated_at, id");
    const auto text = [&](int index) { return sql::text(query.getColumn(index)); };
    std::vector<ReportPlace> places;
    while (query.executeStep())
        places.push_back({query.getColumn(0).getInt64(), text(1), sql::time(query.getColumn(2)), text(3), text(4),
                          text(5), query.getColumn(6).getInt64()});
    return places;
}

std::vector<RowPlace> listRowPlaces(SQLite::Database& database, qint64 reportId) {
    SQLite::Statement query(database,
                            "SELECT cell, entry, matrix_folder FROM results WHERE build_id = ? ORDER BY position");
    std::vector<RowPlace> rows;
    for (sql::bound(query, reportId); query.executeStep();)
        rows.push_back({sql::text(query.getColumn(0)), sql::text(query.getColumn(1)), sql::text(query.getColumn(2))});
    return rows;
}

std::vector<qint64> reportsWithMatrixFolder(SQLite::Database& database, const QString& folder) {
    SQLite::Statement query(database, "SELECT DISTINCT build_id FROM results WHERE matrix_folder = ?");
    std::vector<qint64> ids;
    for (sql::bound(query, folder); query.executeStep();)
        ids.push_back(query.getColumn(0).getInt64());
    return ids;
}

} // namespace nightjar
