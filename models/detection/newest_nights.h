#pragma once

#include "models/detection/track.h"

namespace nightjar::detection {

/// Splits a large jump on the newest nights off the last stretch: provisional, until it has lasted.
void splitNewestJump(Track& track);

} // namespace nightjar::detection
