#pragma once

#include "models/detection/track.h"

namespace nightjar::detection {

/// A first estimate from night-to-night differences, which steps barely disturb. It also sets the resolution.
void guessNoise(Track& track);

/// Measures each track's noise about its fitted stretches. One series says little about its autocorrelation, so that
/// is weighed against what the others show.
void measureNoise(std::span<Track> tracks);

/// The mean of the values near their median.
double robustLevel(std::span<const double> levels, double sigma);

} // namespace nightjar::detection
