#pragma once

#include "tests/benchmarks/detection/synthetic_lane.h"

namespace nightjar::synthetic {

struct Score {
    double falseAlarms = 0; ///< confirmed steps, creeps and alternations that were not planted, per series
    double recall =
        0; ///< of steps, within two nights; of creeps, as one creep and no step; of a second level, as any report
    double exact = 0;       ///< steps found on their very night
    double wrongShape = 0;  ///< steps called creeps, or creeps called steps
    double provisional = 0; ///< per series
};

/// The mean over lanes. A step that is found up to ten nights off is a miss, and no false alarm.
Score scoreLanes(std::span<const Lane> lanes, ChangeKind planted);

/// Of lanes with consecutive seeds.
Score scoreDetector(const Recipe& recipe, std::uint64_t firstSeed, int lanes);

} // namespace nightjar::synthetic
