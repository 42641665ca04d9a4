#pragma once

#include "models/report/tables/text_table.h"
#include "models/store/import_log.h"
#include "models/store/source_store.h"

namespace nightjar {

TextTable sourcesTable(const QString& databasePath, const std::vector<Source>& sources);
TextTable importsTable(const std::vector<PastImport>& imports);

} // namespace nightjar
