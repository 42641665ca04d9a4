#pragma once

#include <span>
#include <vector>

// Finds lasting changes in noisy series. It knows nothing of builds, metrics or which way is better.
namespace nightjar::detection {

/// One build of a lane.
struct Night {
    double day = 0;            ///< any origin; gaps between nights may be long
    bool stackChanged = false; ///< since the night before
};

/// One metric of one cell under one set-up.
struct Observations {
    int cell = 0;            ///< series of one cell share their noise, so they are one witness, not several
    std::vector<int> nights; ///< increasing indices into the lane's nights
    std::vector<double> values;
};

/// A stretch of observations and the level fitted to it: flat, or a steady percentage per night in a creep.
struct Segment {
    int first = 0; ///< indices into the observations
    int last = 0;
    double startValue = 0;
    double endValue = 0;
    bool creeps = false;      ///< the slope is itself a change to report
    bool stepsIn = false;     ///< it begins with a step to report, from the end value of the segment before
    bool provisional = false; ///< that step is on the newest nights, and too young to be told from a spike
};

/// A spell in which a series that had one level keeps leaving it for another, and coming back.
struct Alternation {
    int first = 0; ///< indices of the first and the last observation at the other level
    int last = 0;
    double usual = 0;
    double other = 0;
    bool provisional = false; ///< too young to be told from a few spikes
    bool isOver = false;      ///< enough ordinary nights have followed
};

struct Fit {
    std::vector<Segment> segments; ///< they cover the observations in order; none for a series that cannot be fitted
    double noise = 0;              ///< robust standard deviation of a night about its level, as a fraction of it
    double autocorrelation = 0;    ///< of one night's residual with the next
    std::vector<Alternation> alternations{}; ///< in order; none for a series that always had two levels
};

/// A fit for each series, in order. They are fitted together, because a night on which many cells move is evidence for
/// each of them. The same input always gives the same fits.
std::vector<Fit> fitLane(std::span<const Night> nights, std::span<const Observations> series);

} // namespace nightjar::detection
