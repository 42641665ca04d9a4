#pragma once

#include "models/analysis/detection/track.h"

namespace nightjar::detection {

/// The flat stretches that minimise the cost of every night plus the penalty of every step.
std::vector<Stretch> fitStaircase(const Track& track);

Stretch flatStretch(const Track& track, int begin, int end);

} // namespace nightjar::detection
