#pragma once

#include "models/analysis/analysis.h"

namespace nightjar {

/// How a lane's newest night stands, findings included: passing verdicts alone do not make it healthy.
struct LaneHealth {
    const Build* newest = nullptr;
    std::optional<FindingKind> worstOpen; ///< of the active findings that nobody has triaged, improvements aside
    QString headline;
    QString detail;
    QString staleness{};
};

/// The gate first, and no local runs.
std::vector<LaneHealth> laneHealth(const Analysis& analysis, Timestamp today);

/// A sentence if the newest of a lane's builds is overdue: over 2.5 times their usual spacing old, and at least 2.5
/// days.
QString stalenessText(const BuildList& lane, Timestamp today);

} // namespace nightjar
