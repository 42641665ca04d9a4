#include "models/store/documents.h"

#include "models/core/error.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_parser.h"
#include "models/store/build_loader.h"
#include "models/store/database.h"
#include "models/store/sql_values.h"

#include <QIODevice>

namespace nightjar {
namespace {

/// The ids of those that no later revision replaced.
std::vector<qint64> standingReports(SQLite::Database& database, const StoredReports& reports) {
    if (reports.size() == 1)
        return {reports.front().build.id};
    BuildParts parts;
    loadParts(database, reports, parts);
    std::vector<qint64> ids;
    for (const BuildPart& part : parts.all()) {
        if (part.replacedBy == nullptr)
            ids.push_back(part.build.id);
    }
    return ids;
}

std::vector<qint64> everyReport(const StoredReports& reports) {
    std::vector<qint64> ids;
    for (const BuildPart& part : reports)
        ids.push_back(part.build.id);
    return ids;
}

Json documentWithId(SQLite::Database& database, qint64 id) {
    SQLite::Statement query(database, "SELECT body FROM documents WHERE id = ?");
    return sql::bound(query, id).executeStep() ? parseJson({query.getColumn(0).getString(), {}}) : Json();
}

constexpr const char* documentIsGone = "this document is no longer in the database";

} // namespace

Json withQuotedConstants(Json value) {
    if (value.is_number_float())
        return std::optional(value.get<double>());
    if (value.is_structured()) {
        for (Json& member : value)
            member = withQuotedConstants(std::move(member));
    }
    return value;
}

void exportNights(const QString& databasePath, const ExportOptions& options, QIODevice& output) {
    const auto write = [&](const std::string& text) {
        if (output.write(text.data(), std::ssize(text)) != std::ssize(text))
            throw EnvironmentError("cannot write the export: " + output.errorString());
    };
    withDatabase(databasePath, Access::Read, [&](SQLite::Database& database) {
        SQLite::Statement body(database, "SELECT body FROM documents WHERE id = ?");
        const char* separator = "\n";
        write("[");
        for (const StoredReports& reports : listBuilds(database)) {
            if (!options.lane.isEmpty() && reports.front().build.lane != options.lane)
                continue;
            for (const qint64 id :
                 options.includeSuperseded ? everyReport(reports) : standingReports(database, reports)) {
                sql::bound(body, id).executeStep();
                const std::string night = strictJsonText(body.getColumn(0).getString());
                if (!Json::accept(night))
                    reportDamage(QString("stored document %1 is no longer JSON").arg(id));
                write(std::exchange(separator, ",\n") + night);
            }
        }
        write("\n]\n");
    });
}

Json storedDocument(const QString& databasePath, qint64 documentId) {
    Json document;
    withDatabase(databasePath, Access::Read,
                 [&](SQLite::Database& database) { document = documentWithId(database, documentId); });
    if (document.is_null())
        throw InputError(documentIsGone);
    return document;
}

QString indentedDocument(const QString& databasePath, qint64 documentId, const Result* row) {
    Json shown = Json::array();
    withDatabase(databasePath, Access::Read, [&](SQLite::Database& database) {
        SQLite::Statement others(
            database, "SELECT 1 FROM builds AS own JOIN builds AS other USING (lane) WHERE own.id = ? AND other.id != "
                      "own.id AND (other.generated_at = own.generated_at OR instr(own.properties, 'shard'))");
        const auto builds =
            sql::bound(others, documentId).executeStep() ? listBuilds(database) : std::vector<StoredReports>();
        const auto build =
            std::ranges::find(builds, documentId, [](const StoredReports& one) { return one.back().build.id; });
        const auto ids = build == builds.end() ? std::vector{documentId} : standingReports(database, *build);
        SQLite::Statement place(database, "SELECT position FROM results WHERE build_id = ? AND cell = ?");
        for (const qint64 id : ids) {
            const Json document = documentWithId(database, id);
            if (row == nullptr || document.is_null())
                shown.push_back(document);
            else if (ids.size() == 1) // the cell may have been renamed since
                shown.push_back(document.at("entries").at(row->position));
            else if (sql::bound(place, id, row->cell).executeStep())
                shown.push_back(document.at("entries").at(place.getColumn(0).getInt()));
        }
    });
    if (shown.empty() || shown.front().is_null())
        throw InputError(documentIsGone);
    return QString::fromStdString(withQuotedConstants(shown.size() == 1 ? shown.front() : shown).dump(2));
}

} // namespace nightjar
