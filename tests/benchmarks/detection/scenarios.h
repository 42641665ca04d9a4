#pragma once

#include "tests/benchmarks/detection/synthetic_lane.h"

#include <string>

namespace nightjar::synthetic {

/// A row of the benchmark, with what the detector must achieve on it.
struct Scenario {
    std::string name;
    Recipe recipe;
    double mostFalseAlarms = 0.02;
    double leastRecall = 0;
};

std::vector<Scenario> scenarios();

} // namespace nightjar::synthetic
