#pragma once

#include "models/analysis/detection/track.h"

namespace nightjar::detection {

/// Keeps the steps of a staircase that are worth their penalty when the level between steps may also creep, and marks
/// those that are large enough to report.
void fitShapes(Track& track);

/// Whether a stretch slopes enough to report.
bool creeps(const Track& track, const Stretch& stretch);

} // namespace nightjar::detection
