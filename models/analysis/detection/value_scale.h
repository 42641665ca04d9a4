#pragma once

#include <span>

namespace nightjar::detection {

/// Maps values to a scale on which equal percentages are equal distances: the logarithm, where the series has one. A
/// series that touches or crosses zero gets a scale that is linear up to its usual magnitude.
class ValueScale {
public:
    ValueScale() = default;
    explicit ValueScale(std::span<const double> values);

    double toLevel(double value) const;
    double toValue(double level) const;

    /// The size of a change between two levels, as a fraction of the larger value's magnitude.
    double relativeChange(double fromLevel, double toLevel) const;
    /// A small distance on this scale, as a fraction of the series' usual magnitude.
    double asFraction(double distance) const;

private:
    double m_magnitude = 1;
    bool m_logarithmic = false;
};

} // namespace nightjar::detection
