#pragma once

#include "models/analysis/gate.h"

// How a lane stands, in words.
namespace nightjar {

/// "Passed: ..." or "Failed: ...", with every reason.
QString verdictText(const Standing& standing);

/// A sentence each for a stale lane, and for builds that are dated in the future.
QStringList warningsOf(const Analysis& analysis, const Standing& standing);

/// What the Overview says of a lane.
struct LaneHealth {
    const Build* newest = nullptr;
    std::optional<FindingKind> worstOpen; ///< of the active problems that nobody has triaged, confirmed or not
    bool passes = false;
    QString headline;
    QString detail;
    QStringList warnings{};
};

/// The gate first. Local runs are there if any of them was scheduled.
std::vector<LaneHealth> laneHealth(const Analysis& analysis, Timestamp today);

} // namespace nightjar
