#pragma once

#include "models/analysis/detection/change_detection.h"
#include "models/analysis/detection/track.h"

namespace nightjar::detection {

/// Sets what a step costs on each night: less where the stack changed, and where many cells have a step so far.
/// Likewise a creep costs less where many cells creep.
void setPenalties(std::span<const Night> nights, std::span<Track> tracks);

/// Moves each step to its most probable night. Noise blurs a small step over several, and then the stack, the other
/// metrics of its cell and the other cells decide, so that one change has one night. A step that came in stages
/// begins at the first of them.
void placeSteps(std::span<const Night> nights, std::span<Track> tracks);

} // namespace nightjar::detection
