#pragma once

#include "models/detection/change_detection.h"
#include "models/detection/track.h"

namespace nightjar::detection {

/// Sets what a step costs on each night: less where the stack changed, and where many cells have a step so far.
/// Likewise a creep costs less where many cells creep.
void setPenalties(std::span<const Night> nights, std::span<Track> tracks);

} // namespace nightjar::detection
