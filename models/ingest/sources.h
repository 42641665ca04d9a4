#pragma once

#include "models/ingest/download.h"

namespace nightjar {

/// Checks it, and stores it with its absolute path, this user's consent, and no secret. Throws nightjar::Error.
Source addSource(const QString& databasePath, Source source);

/// By its location as it was added, or as it is shown. What it brought stays. Throws nightjar::Error.
void removeSource(const QString& databasePath, const QString& location);

/// False for one that came with another user's database, and that must not contact anything or read our variables.
bool isOwnSource(const Source& source);

struct SyncOptions {
    bool foldersOnly = false;
    double timeoutSeconds = WebAccess().timeoutSeconds;
    ImportObserver observer{};
};

struct SyncResult {
    ImportReport report;
    QStringList folders; ///< all that were listed, to be watched
};

/// Imports what is new in each source, in a transaction of its own. Throws nightjar::Error only when the database or
/// disk fails.
SyncResult syncSources(const QString& databasePath, const SyncOptions& options = {});

} // namespace nightjar
