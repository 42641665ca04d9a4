#pragma once

#include "models/experiments/bisection/bisector.h"
#include "models/workspace/workspace.h"

namespace nightjar {

/// What can be done about the commits of a finding.
struct CommitOffer {
    /// With the finding's range, and the lane's command if that is known.
    BisectionRequest request{};
    QString obstacle{}; ///< why there is no range to run
    /// Reproduce runs the two commits, where it would else start the native runner.
    bool isTheReproduction = false;
    bool isWidened = false; ///< the range reaches beyond the finding's own builds

    bool needsCommand() const;
    /// These say what the run can show, and about how long it takes.
    QString reproductionNote() const;
    QString bisectionNote() const;
};

CommitOffer commitOfferFor(const Workspace& workspace, const Finding& finding, const QStringList& nativeCells);

} // namespace nightjar
