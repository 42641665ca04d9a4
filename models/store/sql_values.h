#pragma once

#include "models/core/timestamp.h"

#include <QMap>
#include <QStringList>

#include <SQLiteCpp/SQLiteCpp.h>

// Domain values to SQL and back. What is empty or unknown is NULL.
namespace nightjar::sql {

void bindValue(SQLite::Statement& statement, int index, const QString& text);
void bindValue(SQLite::Statement& statement, int index, const QStringList& list);
void bindValue(SQLite::Statement& statement, int index, const QMap<QString, QString>& map);
void bindValue(SQLite::Statement& statement, int index, const std::string& text);
void bindValue(SQLite::Statement& statement, int index, const QByteArray& blob);
void bindValue(SQLite::Statement& statement, int index, Timestamp time);
void bindValue(SQLite::Statement& statement, int index, qint64 number);
void bindValue(SQLite::Statement& statement, int index, int number);
void bindValue(SQLite::Statement& statement, int index, double number);

template <typename T>
void bindValue(SQLite::Statement& statement, int index, const std::optional<T>& value) {
    if (value)
        bindValue(statement, index, *value);
    else
        statement.bind(index);
}

/// Resets the statement, and binds the values to its parameters in order.
template <typename... Values>
SQLite::Statement& bound(SQLite::Statement& statement, const Values&... values) {
    statement.reset();
    int index = 0;
    (bindValue(statement, ++index, values), ...);
    return statement;
}

QString text(const SQLite::Column& column);
QStringList list(const SQLite::Column& column);
QMap<QString, QString> map(const SQLite::Column& column);
Timestamp time(const SQLite::Column& column);
std::optional<Timestamp> optionalTime(const SQLite::Column& column);
std::optional<double> number(const SQLite::Column& column);

} // namespace nightjar::sql
