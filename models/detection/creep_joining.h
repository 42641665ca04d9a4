#pragma once

#include "models/detection/track.h"

namespace nightjar::detection {

/// A creep that bends is fitted as several ramps. This joins them, since they are one change to report.
void joinCreeps(Track& track);

} // namespace nightjar::detection
