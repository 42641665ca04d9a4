#pragma once

#include "models/analysis/detection/draft_fit.h"

namespace nightjar::detection {

/// A level that holds until the observation `start`, moves steadily, and holds again from `stop`. Flat if they are
/// equal.
struct Ramp {
    int start = 0;
    int stop = 0;
    double from = 0;
    double to = 0;
    double cost = 0; ///< with the penalty of its slope
};

/// Least-squares fits to any part of a series, without its spikes.
class RampFitter {
public:
    explicit RampFitter(const DraftFit& draft);

    /// The flat level or the ramp, whichever costs less, for the observations [begin, end).
    Ramp fit(int begin, int end) const;

private:
    /// Over the observations before an index: x is the index, and y the level in units of the noise.
    struct Sums {
        double n = 0, x = 0, xx = 0, y = 0, xy = 0, yy = 0;
        Sums with(double index, double level) const;
        Sums operator-(const Sums& other) const;
    };

    Ramp fitTo(std::span<const Sums> sums, int begin, int end) const;
    Ramp fitFlat(std::span<const Sums> sums, int begin, int end) const;
    Ramp fitBetween(std::span<const Sums> sums, int begin, int end, int start, int stop) const;

    std::vector<Sums> m_usable;        ///< of the nights at a level, or on the way from one to the next
    std::vector<Sums> m_withoutStages; ///< less those on a way that is short enough to be a step
    double m_unit;
    double m_penalty;
    double m_outlierCost;
};

} // namespace nightjar::detection
