#include "models/store/documents.h"

#include "models/core/error.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_parser.h"
#include "models/store/database.h"
#include "models/store/sql_values.h"

#include <QIODevice>

namespace nightjar {
namespace {

/// The library would write NaN and infinities as null.
Json withQuotedConstants(Json value) {
    if (value.is_number_float())
        return std::optional(value.get<double>());
    if (value.is_structured()) {
        for (Json& member : value)
            member = withQuotedConstants(std::move(member));
    }
    return value;
}

} // namespace

void exportNights(const QString& databasePath, const ExportOptions& options, QIODevice& output) {
    const auto write = [&](const std::string& text) {
        if (output.write(text.data(), std::ssize(text)) != std::ssize(text))
            throw EnvironmentError("cannot write the export: " + output.errorString());
    };
    withDatabase(databasePath, Access::Read, [&](SQLite::Database& database) {
        const std::string table = options.includeSuperseded ? "builds" : "current_builds";
        // Only the ids are sorted: sorting with the bodies would copy the whole history to a temporary file.
        SQLite::Statement nights(database, "SELECT id FROM " + table +
                                               " WHERE ?1 IS NULL OR lane = ?1 "
                                               "ORDER BY generated_at, lane, revision");
        SQLite::Statement body(database, "SELECT body FROM documents WHERE id = ?");
        sql::bound(nights, options.lane);
        write("[");
        for (const char* separator = "\n"; nights.executeStep(); separator = ",\n") {
            sql::bound(body, qint64{nights.getColumn(0).getInt64()}).executeStep();
            const std::string night = strictJsonText(body.getColumn(0).getString());
            if (!Json::accept(night))
                reportDamage("stored document " + sql::text(nights.getColumn(0)) + " is no longer JSON");
            write(separator + night);
        }
        write("\n]\n");
    });
}

Json storedDocument(const QString& databasePath, qint64 documentId) {
    Json document;
    withDatabase(databasePath, Access::Read, [&](SQLite::Database& database) {
        SQLite::Statement query(database, "SELECT body FROM documents WHERE id = ?");
        if (sql::bound(query, documentId).executeStep())
            document = parseJson({query.getColumn(0).getString(), {}});
    });
    if (document.is_null())
        throw InputError("this document is no longer in the database");
    return document;
}

QString indentedDocument(const QString& databasePath, qint64 documentId, std::optional<int> rowPosition) {
    const Json document = storedDocument(databasePath, documentId);
    return QString::fromStdString(
        withQuotedConstants(rowPosition ? document.at("entries").at(*rowPosition) : document).dump(2));
}

} // namespace nightjar
