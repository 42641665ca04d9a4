#pragma once

#include "models/analysis/detection/change_detection.h"
#include "models/analysis/detection/track.h"

namespace nightjar::detection {

/// Merges away the flat stretches that fit well and yet are no lasting change: clusters of spikes, a level that rests
/// on one night, a noisy spell, and two levels that alternate.
void screenStretches(Track& track);

/// Splits a large jump on the newest nights off the last stretch: provisional, until it has lasted.
void splitNewestJump(std::span<const Night> nights, Track& track);

} // namespace nightjar::detection
