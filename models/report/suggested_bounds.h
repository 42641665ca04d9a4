#pragma once

#include "models/analysis/analysis.h"

namespace nightjar {

/// A regression_baselines.yaml for the cells of the lane's newest night that ran, with bounds from each series' own
/// level and noise. Throws InputError if the lane has no such night.
QByteArray suggestedBaselines(const Analysis& analysis, const QString& lane);

} // namespace nightjar
