#pragma once

#include <optional>
#include <span>
#include <vector>

// Each function needs at least one value.
namespace nightjar {

/// Interpolates linearly at position fraction x (n - 1).
double quantile(std::vector<double> values, double fraction);
double median(std::vector<double> values);

/// The median absolute deviation, scaled to equal the standard deviation of normal noise.
double robustSigma(std::span<const double> values);

/// Nothing unless both values are finite, and the first is not zero.
std::optional<double> percentChange(std::optional<double> before, std::optional<double> after);

/// Wilson's 95% interval for a rate, which is sound also with no events or with all.
std::pair<double, double> wilsonInterval(int events, int trials);

} // namespace nightjar
