#include "models/store/result_options.h"

#include "models/readers/json/json.h"
#include "models/store/database.h"
#include "models/store/sql_values.h"

#include <QRegularExpression>

namespace nightjar {
namespace {

QString kindOfFileName(const QString& path) {
    static const QRegularExpression varying(R"([a-z]*\d[a-z\d]*|[-_. ()]|gz$)");
    return path.section('/', -1).toLower().remove(varying) + '*';
}

QStringList headersOf(const std::vector<ColumnAssignment>& columns) {
    QStringList headers;
    for (const ColumnAssignment& column : columns)
        headers << column.header;
    return headers;
}

} // namespace

std::string optionsText(const ResultOptions& options) {
    Json json{{"lane", options.lane},
              {"repository", options.repository},
              {"format", options.format},
              {"properties", Json::object()},
              {"columns", Json::array()}};
    for (const auto& [key, value] : options.properties.asKeyValueRange())
        json["properties"][key.toStdString()] = value;
    for (const ColumnAssignment& column : options.columns) {
        json["columns"].push_back({{"header", column.header},
                                   {"use", nameOf(column.use)},
                                   {"unit", column.unit},
                                   {"direction", column.direction ? nameOf(*column.direction) : QString()}});
    }
    return json.dump();
}

ResultOptions optionsOfText(const std::string& text) {
    if (text.empty())
        return {};
    const Json json = Json::parse(text);
    const auto word = [](const Json& object, const char* key) { return object.at(key).get<QString>(); };
    ResultOptions options{
        .lane = word(json, "lane"), .repository = word(json, "repository"), .format = word(json, "format")};
    for (const auto& property : json.at("properties").items())
        options.properties.insert(QString::fromStdString(property.key()), property.value().get<QString>());
    for (const Json& column : json.at("columns")) {
        options.columns.push_back({word(column, "header"),
                                   fromName<ColumnUse>(word(column, "use")).value_or(ColumnUse::Ignore),
                                   word(column, "unit"), fromName<Direction>(word(column, "direction"))});
    }
    return options;
}

void rememberColumns(SQLite::Database& database, const UnassignedTable& table,
                     const std::vector<ColumnAssignment>& columns) {
    SQLite::Statement insert(database,
                             "INSERT OR REPLACE INTO table_columns (file_name, headers, options) VALUES (?, ?, ?)");
    sql::bound(insert, kindOfFileName(table.path), headersOf(table.suggestion), optionsText({.columns = columns}))
        .exec();
}

void rememberColumns(const QString& databasePath, const UnassignedTable& table,
                     const std::vector<ColumnAssignment>& columns) {
    withDatabase(databasePath, Access::Write,
                 [&](SQLite::Database& database) { rememberColumns(database, table, columns); });
}

std::vector<ColumnAssignment> rememberedColumns(SQLite::Database& database, const UnassignedTable& table) {
    SQLite::Statement query(database, "SELECT options FROM table_columns WHERE file_name = ? AND headers = ?");
    if (!sql::bound(query, kindOfFileName(table.path), headersOf(table.suggestion)).executeStep())
        return {};
    return optionsOfText(query.getColumn(0).getString()).columns;
}

} // namespace nightjar
