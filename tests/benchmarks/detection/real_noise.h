#pragma once

#include "tests/benchmarks/detection/synthetic_lane.h"

#include <istream>

// Lanes with known changes, whose noise is that of a published history.
namespace nightjar::synthetic {

/// For each benchmark, the logarithm of its value in each build; NaN where it has none above zero.
using RealHistory = std::vector<std::vector<double>>;

/// The builds [begin, end) of the longest suite in a data.js of github-action-benchmark. Throws if it is none, or if
/// they are fewer than a lane has.
RealHistory readDataJs(std::istream& file, std::size_t begin, std::size_t end);

/// A real history has real changes, which must go before a report can be called false.
enum class Flattening {
    Detrended, ///< less a running median. Runs of odd builds stay, and with them the briefest real changes
    Shuffled,  ///< the builds in random order. No change is left, and the levels of old ones become noise
};

/// Windows of 90 builds, spread evenly over the history. Unless `step` is zero, each series gets a step of that
/// fraction on a night of its own, up in even series and down in odd ones.
std::vector<Lane> makeRealLanes(const RealHistory& history, Flattening flattening, double step, std::uint64_t seed,
                                int lanes);

} // namespace nightjar::synthetic
