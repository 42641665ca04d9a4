#pragma once

#include "models/detection/track.h"

namespace nightjar::detection {

/// Merges away the flat stretches that fit well and yet are no lasting change: clusters of spikes, a level that rests
/// on one night, a noisy spell, and two levels that alternate.
void screenStretches(Track& track);

} // namespace nightjar::detection
