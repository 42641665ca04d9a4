#include "models/analysis/detection/value_scale.h"

#include "models/core/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace nightjar::detection {

ValueScale::ValueScale(std::span<const double> values)
    : m_logarithmic(std::ranges::all_of(values, [](double value) { return value > 0; })) {
    std::vector<double> magnitudes;
    for (const double value : values) {
        if (value != 0)
            magnitudes.push_back(std::abs(value));
    }
    if (!magnitudes.empty())
        m_magnitude = median(std::move(magnitudes));
}

double ValueScale::toLevel(double value) const {
    // The difference of logarithms cannot overflow, as the logarithm of the ratio could.
    if (m_logarithmic)
        return std::log(value) - std::log(m_magnitude);
    constexpr double largestRatio = 1e100;
    return std::asinh(std::clamp(value / m_magnitude, -largestRatio, largestRatio));
}

double ValueScale::toValue(double level) const {
    return m_magnitude * (m_logarithmic ? std::exp(level) : std::sinh(level));
}

double ValueScale::relativeChange(double fromLevel, double toLevel) const {
    const double from = toValue(fromLevel);
    const double to = toValue(toLevel);
    return from == to ? 0 : std::abs(to - from) / std::max(std::abs(from), std::abs(to));
}

double ValueScale::asFraction(double distance) const {
    // The slope of asinh at 1 is 1 / sqrt(2).
    return m_logarithmic ? distance : distance * std::numbers::sqrt2;
}

} // namespace nightjar::detection
