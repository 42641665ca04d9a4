#include "models/store/sql_values.h"

#include "models/readers/json/json.h"

namespace nightjar::sql {

void bindValue(SQLite::Statement& statement, int index, const QString& text) {
    bindValue(statement, index, text.isEmpty() ? std::nullopt : std::optional(text.toStdString()));
}

void bindValue(SQLite::Statement& statement, int index, const QStringList& list) {
    bindValue(statement, index, list.isEmpty() ? std::nullopt : std::optional(Json(list).dump()));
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

std::optional<double> number(const SQLite::Column& column) {
    return column.isNull() ? std::nullopt : std::optional(column.getDouble());
}

} // namespace nightjar::sql
