#pragma once

#include "models/detection/change_detection.h"
#include "models/detection/track.h"

namespace nightjar::detection {

/// Splits a large jump on the newest nights off the last stretch: provisional, until it has lasted.
void splitNewestJump(std::span<const Night> nights, Track& track);

} // namespace nightjar::detection
