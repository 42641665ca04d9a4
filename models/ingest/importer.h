#pragma once

#include "models/ingest/download.h"
#include "models/ingest/import_report.h"
#include "models/ingest/input_files.h"
#include "models/store/source_store.h"

namespace nightjar {

class StoreWriter;

struct ListingImport {
    QString origin; ///< what the log of imports calls it; without one it cannot be removed
    QString project{};
    /// A watched folder is read while others write to it. A new file with a fault, or a new sweep with a gap, then
    /// waits.
    bool mayBeUnfinished = false;
    ImportObserver observer{};
    ResultOptions options{};

    /// Gives the files that need not be read again until they change. Throws ImportCancelled.
    SeenFiles run(const InputListing& listing, StoreWriter& writer, ImportReport& report) const;
};

struct ImportOptions {
    QString project{};
    ResultOptions results{};
    WebAccess web{};
    ImportObserver observer{};
};

/// Imports files, folders, archives and URLs in one transaction. What is bad is rejected and the rest goes in; a
/// cancelled import stores nothing. Throws nightjar::Error only for bad options, or when the database or disk fails.
ImportReport importPaths(const QString& databasePath, const QStringList& paths, const ImportOptions& options = {});

/// What a run of Nightjar's own left there, as part of the caller's transaction.
ImportReport importOwnRun(StoreWriter& writer, const QString& folder);

/// The bundled sample, as paths that importPaths() takes.
QStringList samplePaths();
QString sampleCredit();

} // namespace nightjar
