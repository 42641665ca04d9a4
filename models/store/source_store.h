#pragma once

#include "models/core/timestamp.h"
#include "models/store/result_options.h"

#include <QHash>

#include <vector>

namespace SQLite {
class Database;
}

namespace nightjar {

/// What a server said of the last answer, so that it need not send the same one again.
struct Validators {
    QString etag{};
    QString lastModified{};
};

/// A folder or URL that is read again and again.
struct Source {
    QString location;
    QString project{};
    QString tokenVariable{};
    qint64 id = 0;
    QString consent{};
    Validators validators{};
    std::optional<Timestamp> checkedAt{};
    QString problem{};
    ResultOptions options{};
};

/// A file of a source, as it was when it was read.
struct SeenFile {
    qint64 bytes = 0;
    Timestamp modified{};
    bool isOfSweep = false;
};

inline bool isUrl(const QString& location) {
    return location.startsWith("http://", Qt::CaseInsensitive) || location.startsWith("https://", Qt::CaseInsensitive);
}

using SeenFiles = QHash<QString, SeenFile>;

/// These throw nightjar::Error.
std::vector<Source> loadSources(const QString& databasePath);
SeenFiles loadSeenFiles(const QString& databasePath, qint64 sourceId);
/// It replaces one with the same location, and is then read afresh.
void storeSource(const QString& databasePath, const Source& source);
/// What it brought stays. False if there is none.
bool forgetSource(const QString& databasePath, const QString& location);

/// In the transaction of the import itself, so that nothing counts as read that was not stored.
void storeCheck(SQLite::Database& database, const Source& source, const SeenFiles& read);

} // namespace nightjar
