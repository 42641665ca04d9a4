#pragma once

#include "models/ingest/found_runs.h"
#include "models/ingest/import_report.h"
#include "models/store/result_options.h"

namespace nightjar {

/// Makes builds of the runs that are not stored yet, or adds them to the stored build that they belong to.
/// `onProgress` may throw to stop.
void storeRuns(std::vector<FoundRun> runs, const QString& project, const ResultOptions& options, StoreWriter& writer,
               ImportReport& report, const std::function<void(const FoundRun&)>& onProgress);

} // namespace nightjar
