#pragma once

#include "models/analysis/versions.h"
#include "models/core/history.h"
#include "views/charts/plot.h"

namespace nightjar {

/// Stacked verdict counts, and the pass rate: for each build, or for each version on the given axis.
std::vector<Plot> verdictPlots(const HistoryPtr& history, const BuildList& builds, const QStringList& cells,
                               const QString& property);

} // namespace nightjar
