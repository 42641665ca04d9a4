#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

namespace nightjar::runner {

/// `samples` must not be empty, here and below.
inline double mean_of(const std::vector<double>& samples) {
    return std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
}

/// Interpolates between the two nearest samples, as the nightly does.
inline double percentile_of(std::vector<double> samples, double percent) {
    std::ranges::sort(samples);
    const double position = percent / 100 * static_cast<double>(samples.size() - 1);
    const auto below = static_cast<std::size_t>(position);
    const std::size_t above = std::min(below + 1, samples.size() - 1);
    return std::lerp(samples[below], samples[above], position - static_cast<double>(below));
}

} // namespace nightjar::runner
