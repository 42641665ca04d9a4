#pragma once

#include "models/experiments/bisection/search.h"

// What samples say about where steps lie. The candidates that were tried cut the range into gaps, and nothing tells one
// place in a gap from another. So a hypothesis is a set of gaps, and there are few enough to weigh them all.
namespace nightjar::search {

struct Tried {
    int candidate = 0;
    std::vector<double> values{};
};

/// In the candidates' order. Gap `i` lies between the tried candidates `i` and `i + 1`.
std::vector<Tried> triedOf(const Problem& problem);

/// From the runs on both sides of a gap alone, less the machine's drift.
struct Contrast {
    double size = 0; ///< in natural logarithms, if all values are positive
    double error = 0;
};

struct Evidence {
    double noStep = 1;                 ///< the probability that all candidates are alike
    std::vector<double> stepIn{};      ///< for each gap, that it holds a step
    std::vector<Contrast> contrasts{}; ///< for each gap, if the signal is noisy
    Contrast ends{};
    double drift = 0; ///< the probability that the machine drifts
    bool isLogarithmic = false;
};

/// Both ends must have been tried.
Evidence weighNoisy(const Problem& problem, const std::vector<Tried>& tried);
Evidence weighFailures(const Problem& problem, const std::vector<Tried>& tried);

double middleOf(std::vector<double> values);

} // namespace nightjar::search
