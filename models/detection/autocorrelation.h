#pragma once

#include <span>
#include <vector>

namespace nightjar::detection {

struct Correlation {
    double estimate = 0;
    int nights = 0; ///< behind the estimate; none when the series has no noise to measure
};

/// Of residuals about a number of fitted levels, corrected for what the fitting took out.
Correlation lagOneCorrelation(std::span<const double> residuals, int fittedLevels);

/// Empirical Bayes: learns which autocorrelations occur in the lane, and gives each series its posterior mean. A few
/// correlated series among many independent ones keep their own value.
std::vector<double> poolCorrelations(std::span<const Correlation> measured);

} // namespace nightjar::detection
