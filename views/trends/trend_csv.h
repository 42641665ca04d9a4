#pragma once

#include "views/trends/trend_plots.h"

namespace nightjar {

/// The values behind the plots, a row for each cell and build.
QByteArray trendCsv(const TrendData& data, const TrendOptions& options);

} // namespace nightjar
