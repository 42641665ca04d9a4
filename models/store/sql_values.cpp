#include "models/store/sql_values.h"

#include "models/readers/json/json.h"

namespace nightjar::sql {

void bindValue(SQLite::Statement& statement, int index, const QString& text) {
    bindValue(statement, index, text.isEmpty() ? std::nullopt : std::optional(text.toStdString()));
}

void bindValue(SQLite::Statement& statement, int index, const QStringList& list) {
    bindValue(statement, index, list.isEmpty() ? std::nullopt : std::optional(Json(list).dump()));
}

void bindValue(SQLite::Statement& statement, int index, const QMap<QString, QString>& map) {
    Json object;
    for (const auto& [key, value] : map.asKeyValueRange())
        object[key.toStdString()] = value;
    bindValue(statement, index, map.isEmpty() ? std::nullopt : std::optional(object.dump()));
}

void bindValue(SQLite::Statement& statement, int index, const std::string& text) {
    statement.bind(index, text);
}

void bindValue(SQLite::Statement& statement, int index, const QByteArray& blob) {
    statement.bind(index, blob.constData(), static_cast<int>(blob.size()));
}

void bindValue(SQLite::Statement& statement, int index, Timestamp time) {
    statement.bind(index, static_cast<int64_t>(time.time_since_epoch().count()));
}

void bindValue(SQLite::Statement& statement, int index, qint64 number) {
    statement.bind(index, static_cast<int64_t>(number));
}

void bindValue(SQLite::Statement& statement, int index, int number) {
    statement.bind(index, number);
}

void bindValue(SQLite::Statement& statement, int index, double number) {
    // SQLite would store it as NULL.
    if (std::isnan(number))
        statement.bind(index, "NaN");
    else
        statement.bind(index, number);
}

QString text(const SQLite::Column& column) {
    const char* bytes = column.getText();
    return QString::fromUtf8(bytes, column.getBytes());
}

QStringList list(const SQLite::Column& column) {
    return column.isNull() ? QStringList() : Json::parse(column.getString()).get<QStringList>();
}

Timestamp time(const SQLite::Column& column) {
    return Timestamp(std::chrono::microseconds(column.getInt64()));
}

std::optional<Timestamp> optionalTime(const SQLite::Column& column) {
    return column.isNull() ? std::nullopt : std::optional(time(column));
}

QMap<QString, QString> map(const SQLite::Column& column) {
    QMap<QString, QString> texts;
    const Json object = column.isNull() ? Json::object() : Json::parse(column.getString());
    for (const auto& member : object.items())
        texts.insert(QString::fromStdString(member.key()), member.value().get<QString>());
    return texts;
}

std::optional<double> number(const SQLite::Column& column) {
    return column.isNull() ? std::nullopt : std::optional(column.isText() ? std::nan("") : column.getDouble());
}

} // namespace nightjar::sql
