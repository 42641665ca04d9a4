#pragma once

#include "models/ingest/file_import.h"

namespace nightjar {

struct Profile;
struct TraceOwner;

/// Reduces it, and leaves it among the file's traces. Throws InputError.
void importTrace(const Stream& stream, FileImport& imported);

/// Once the import's builds are stored: gives each trace to its build and cell, or says that it has none.
void attachTraces(const std::vector<FoundTrace>& traces, const InputListing& listing, const QString& project,
                  const ResultOptions& options, StoreWriter& writer, ImportReport& report);

/// False if the owner had all of its traces already.
bool attachProfile(StoreWriter& writer, const TraceOwner& owner, const Profile& profile);
/// The same, in a transaction of its own and as an import that can be removed.
bool attachToBuild(const QString& databasePath, const Build& build, const QString& cell, const Profile& profile);

} // namespace nightjar
