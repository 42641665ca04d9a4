#pragma once

#include "models/experiments/bisection/bisection.h"
#include "views/charts/plot.h"

namespace nightjar {

/// One stage's commits or versions along the axis, each run as a point, and a band over what remains.
Plot bisectionPlot(const std::shared_ptr<const Bisection>& bisection, int stage);

} // namespace nightjar
