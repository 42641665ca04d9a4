#pragma once

#include "models/analysis/detection/track.h"

#include <span>
#include <vector>

namespace nightjar::detection {

/// A first estimate from night-to-night differences, which steps barely disturb. It also sets the resolution.
void guessNoise(Track& track);

/// Measures each track's noise about its fitted stretches. One series says little about its autocorrelation, so that
/// is weighed against what the others show.
void measureNoise(std::span<Track> tracks);

/// The mean of the values near their median.
double robustLevel(std::span<const double> levels, double sigma);

struct Correlation {
    double estimate = 0;
    int nights = 0; ///< behind the estimate; none when the series has no noise to measure
};

/// Of residuals about a number of fitted levels, corrected for what the fitting took out.
Correlation lagOneCorrelation(std::span<const double> residuals, int fittedLevels);

/// Empirical Bayes: learns which autocorrelations occur in the lane, and gives each series its posterior mean. A few
/// correlated series among many independent ones keep their own value.
std::vector<double> poolCorrelations(std::span<const Correlation> measured);

/// Whether the series keeps moving between the levels of two adjacent stretches, so that the move from one to the
/// other is more of the same.
bool merelyAlternates(const Track& track, const Stretch& before, const Stretch& after);

} // namespace nightjar::detection
