#pragma once

#include "models/domain/history.h"

namespace nightjar {

/// Reports that `earlier` holds are not read again. `mostOfALane` leaves out the older nights of a longer lane, which
/// makes the history partial. Throws nightjar::Error.
HistoryPtr loadHistory(const QString& databasePath, const History& earlier = {}, std::optional<int> mostOfALane = {});

/// Equal to a History's `generation` while the store has not changed. Throws nightjar::Error.
qint64 storeGeneration(const QString& databasePath);

} // namespace nightjar
