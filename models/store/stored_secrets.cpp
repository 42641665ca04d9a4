#include "models/store/stored_secrets.h"

#include "models/readers/json/json.h"
#include "models/readers/json/json_parser.h"
#include "models/readers/json/json_secrets.h"
#include "models/store/source_secrets.h"
#include "models/store/sql_values.h"

#include <functional>

namespace nightjar {
namespace {

using Rewrite = std::function<QString(const QString&)>;

/// `rows` is a condition in SQL.
void rewriteColumn(SQLite::Database& database, const std::string& table, const std::string& column,
                   const Rewrite& rewrite, const std::string& rows = "1") {
    QStringList texts;
    SQLite::Statement query(database, "SELECT DISTINCT " + column + " FROM " + table + " WHERE " + column +
                                          " IS NOT NULL AND " + rows);
    while (query.executeStep())
        texts << sql::text(query.getColumn(0));
    SQLite::Statement update(database,
                             "UPDATE " + table + " SET " + column + " = ? WHERE " + column + " = ? AND " + rows);
    for (const QString& text : texts) {
        if (const QString rewritten = rewrite(text); rewritten != text)
            sql::bound(update, rewritten, text).exec();
    }
}

Rewrite ofText(const Secrets& secrets) {
    return [&secrets](const QString& text) { return secrets.hide(text); };
}

Rewrite ofList(const Secrets& secrets) {
    return [&secrets](const QString& text) {
        const auto list = Json::parse(text.toStdString()).get<QStringList>();
        const QStringList hidden = secrets.hide(list);
        return hidden == list ? text : QString::fromStdString(Json(hidden).dump());
    };
}

std::optional<std::string> hideSecretsInYaml(const std::string& body) {
    const QString text = QString::fromStdString(body);
    const QString hidden = withoutSecrets(text);
    return hidden == text ? std::nullopt : std::optional(hidden.toStdString());
}

/// `ofRuns` learns the secrets of local runs, which their logs may repeat.
void hideSecretsInDocuments(SQLite::Database& database, Secrets& ofRuns) {
    SQLite::Statement documents(database, "SELECT id, kind = 'baselines', body, digest, "
                                          "id IN (SELECT local_build_id FROM reproductions) OR "
                                          "id IN (SELECT id FROM builds WHERE lane = 'local') FROM documents");
    SQLite::Statement setBody(database, "UPDATE documents SET body = ? WHERE id = ?");
    // So that importing its file again adds nothing. Of two that differed only in a secret, one keeps its old digest.
    SQLite::Statement setDigest(database, "UPDATE OR IGNORE documents SET digest = ? WHERE id = ?");
    while (documents.executeStep()) {
        const qint64 id = documents.getColumn(0).getInt64();
        const bool isYaml = documents.getColumn(1).getInt() != 0;
        const std::string body = documents.getColumn(2).getString();
        Secrets ofDocument;
        Secrets& known = documents.getColumn(4).getInt() != 0 ? ofRuns : ofDocument;
        const auto hidden = isYaml ? hideSecretsInYaml(body) : hideSecretsInJson(body, known);
        if (!hidden)
            continue;
        const std::string digest = documents.getColumn(3).getString();
        const std::string project = digest.substr(0, digest.rfind(':') + 1);
        sql::bound(setBody, *hidden, id).exec();
        sql::bound(setDigest, project + contentDigest(isYaml ? Json(*hidden) : parseJson({*hidden, {}})), id).exec();

        const std::string number = std::to_string(id);
        rewriteColumn(database, "results", "reasons", ofList(known), "build_id = " + number);
        for (const char* column : {"error", "recipe"})
            rewriteColumn(database, "results", column, ofText(known), "build_id = " + number);
        for (const char* column : {"error", "base_image", "torch", "aorta_version"})
            rewriteColumn(database, "builds", column, ofText(known), "id = " + number);
    }
}

} // namespace

bool hideSecretsOfSchema4(SQLite::Database& database) {
    const int changesBefore = database.getTotalChanges();
    database.exec("PRAGMA secure_delete = ON");
    Secrets ofRuns;
    for (SQLite::Statement commands(database, "SELECT command FROM reproductions"); commands.executeStep();)
        ofRuns.learn(sql::list(commands.getColumn(0)));
    hideSecretsInDocuments(database, ofRuns);
    for (const char* column : {"explanation", "next_step", "log"})
        rewriteColumn(database, "reproductions", column, ofText(ofRuns));
    for (const char* column : {"command", "differences"})
        rewriteColumn(database, "reproductions", column, ofList(ofRuns));
    // A finding of local runs is anchored to a lane whose label holds their environment.
    rewriteColumn(database, "finding_anchors", "lane", ofText(ofRuns));
    for (const char* table : {"results", "reproductions", "edits"})
        rewriteColumn(database, table, "cell", nameWithoutSecrets);
    rewriteColumn(database, "finding_anchors", "cells", nameWithoutSecrets);
    rewriteColumn(database, "edits", "note", ofText(ofRuns));
    rewriteColumn(database, "edits", "issue_url", linkWithoutSecrets);
    rewriteColumn(database, "sources", "location", keepSecretsOf);

    const Secrets none;
    rewriteColumn(database, "sources", "problem", ofText(none));
    rewriteColumn(database, "imports", "origin", ofText(none));
    for (const char* table : {"documents", "artifacts"})
        rewriteColumn(database, table, "source", ofText(none), "source LIKE 'http%'");
    return database.getTotalChanges() != changesBefore;
}

} // namespace nightjar
