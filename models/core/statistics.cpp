#include "models/core/statistics.h"

#include <algorithm>
#include <cmath>

namespace nightjar {

double quantile(std::vector<double> values, double fraction) {
    const double position = fraction * static_cast<double>(values.size() - 1);
    const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
    std::ranges::nth_element(values, below);
    const double weight = position - std::floor(position);
    return weight == 0 ? *below : std::lerp(*below, *std::min_element(below + 1, values.end()), weight);
}

double median(std::vector<double> values) {
    return quantile(std::move(values), 0.5);
}

double robustSigma(std::span<const double> values) {
    constexpr double sigmaPerDeviation = 1.4826;
    std::vector<double> deviations(values.begin(), values.end());
    const double centre = median(deviations);
    for (double& deviation : deviations)
        deviation = std::abs(deviation - centre);
    return sigmaPerDeviation * median(std::move(deviations));
}

std::optional<double> percentChange(std::optional<double> before, std::optional<double> after) {
    if (!before || !after || *before == 0 || !std::isfinite(*before + *after))
        return std::nullopt;
    return 100 * (*after - *before) / std::abs(*before);
}

std::pair<double, double> wilsonInterval(int events, int trials) {
    constexpr double z = 1.959964;
    const double n = trials;
    const double centre = (events + z * z / 2) / (n + z * z);
    const double margin = z * std::sqrt(events * (n - events) / n + z * z / 4) / (n + z * z);
    return {std::max(0.0, centre - margin), std::min(1.0, centre + margin)};
}

} // namespace nightjar
