#pragma once

#include "models/readers/results/result_file.h"

namespace SQLite {
class Database;
}

// What users say about their result files, and how it is kept.
namespace nightjar {

/// What the files lack. An empty part supplies nothing.
struct ResultOptions {
    QString lane{};
    QString commit{};
    std::optional<Timestamp> time{};
    QString repository{};
    Properties properties{};
    QString format{};
    std::vector<ColumnAssignment> columns{};

    bool operator==(const ResultOptions&) const = default;
};

/// As JSON, and without the commit and time, which belong to one run and not to a source.
std::string optionsText(const ResultOptions& options);
ResultOptions optionsOfText(const std::string& text);

/// A table that waits for the user to say what its columns are.
struct UnassignedTable {
    QString path;
    QString cause;
    std::vector<ColumnAssignment> suggestion;
    std::vector<QStringList> firstRows;
};

/// A table is known again by its headers, and by its file's name apart from the words with digits: the same headers
/// may stand over times in one benchmark's file and over rates in another's.
void rememberColumns(SQLite::Database& database, const UnassignedTable& table,
                     const std::vector<ColumnAssignment>& columns);
void rememberColumns(const QString& databasePath, const UnassignedTable& table,
                     const std::vector<ColumnAssignment>& columns);
/// None if such a table has not been assigned.
std::vector<ColumnAssignment> rememberedColumns(SQLite::Database& database, const UnassignedTable& table);

} // namespace nightjar
