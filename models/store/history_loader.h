#pragma once

#include "models/domain/history.h"

namespace nightjar {

/// Throws nightjar::Error.
HistoryPtr loadHistory(const QString& databasePath);

} // namespace nightjar
