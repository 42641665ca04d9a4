#pragma once

#include "app/cli/command.h"
#include "models/ingest/import_report.h"

namespace nightjar::cli {

void printImportReport(const Context& context, const ImportReport& report);

} // namespace nightjar::cli
