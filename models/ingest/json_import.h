#pragma once

#include "models/ingest/file_import.h"

namespace nightjar {

/// Stores each document that is sound, and lists each that is not. Documents are parsed on other threads while earlier
/// ones are written. Log lines between them are skipped. Throws NotAReport, or InputError if the file has a fault and
/// gave nothing.
void importJson(const Stream& stream, FileImport& imported, bool claimsToBeAReport);

} // namespace nightjar
