#pragma once

#include "models/core/timestamp.h"
#include "models/ingest/import_report.h"

#include <QFile>
#include <QStringList>

#include <functional>
#include <memory>

namespace nightjar {

inline const QString standardInputPath = QStringLiteral("-");

struct InputFile {
    QString path;
    qint64 bytes = 0;
    bool namedDirectly = false; ///< rather than found in a folder
    Timestamp modified = now();
    std::shared_ptr<QFile> copy{}; ///< holds what came from a URL or a pipe
    qsizetype rootLength = 0;      ///< of the folder that was named, or that it lies in, at the start of `path`

    /// As it is kept with what it held: an absolute path, a URL or a phrase.
    QString sourceName() const;
};

struct InputListing {
    std::vector<InputFile> files;
    QStringList folders;
};

/// The parity check writes "rank-0.json.partial", and renames it when it is whole.
bool isUnfinishedRankFile(const QString& path);

/// Expands folders, in name order and each once however it is linked, and reads pipes to their end, so that a slow one
/// does not keep the database locked. What cannot be listed goes into the report. `onFolder` is called before each
/// folder, and may throw to stop.
InputListing listInputFiles(const QStringList& paths, ImportReport& report,
                            const std::function<void(const QString&)>& onFolder);

/// A file to collect a stream in. Throws EnvironmentError.
std::shared_ptr<QFile> makeSpoolFile();
/// Throws InputError past the limit of a file's size, and EnvironmentError for a full disk.
void appendToSpool(QFile& spool, const QByteArray& bytes);

} // namespace nightjar
