#pragma once

#include <QString>

#include <nlohmann/json_fwd.hpp>

class QIODevice;

// The imported documents themselves, with every key that came in.
namespace nightjar {

struct Result;

struct ExportOptions {
    QString lane; ///< empty for all lanes
    bool includeSuperseded = false;
};

/// Writes the nights as one history array, oldest first. Throws nightjar::Error.
void exportNights(const QString& databasePath, const ExportOptions& options, QIODevice& output);

/// Throws nightjar::Error.
nlohmann::ordered_json storedDocument(const QString& databasePath, qint64 documentId);

/// A document or the reports of a build, indented for reading; with a row, only what they say of its cell. Throws
/// nightjar::Error.
QString indentedDocument(const QString& databasePath, qint64 documentId, const Result* row = nullptr);

/// The library would write NaN and infinities as null.
nlohmann::ordered_json withQuotedConstants(nlohmann::ordered_json value);

} // namespace nightjar
