#pragma once

#include "models/detection/track.h"

namespace nightjar::detection {

/// Whether the series keeps moving between the levels of two adjacent stretches, so that the move from one to the
/// other is more of the same.
bool merelyAlternates(const Track& track, const Stretch& before, const Stretch& after);

} // namespace nightjar::detection
