#pragma once

#include "models/findings/analysis.h"

namespace nightjar {

/// How a lane's newest night stands, findings included: passing verdicts alone do not make it healthy.
struct LaneHealth {
    const Build* newest = nullptr;
    std::optional<FindingKind> worstOpen; ///< of the active findings that nobody has triaged, improvements aside
    QString headline;
    QString detail;
};

/// The gate first, and no local runs.
std::vector<LaneHealth> laneHealth(const Analysis& analysis, Timestamp today);

} // namespace nightjar
