#pragma once

#include "models/experiments/experiment.h"

namespace nightjar {

struct AortaCall {
    QString cell;
    QString recipe;
    int ranks = 1;
    std::optional<int> trials;
    double timeoutSeconds = 0; ///< from AORTA's start, however long the target took to be reached
};

/// One run of AORTA on the environment's target, which leaves a nightly report at `reportPath`.
std::unique_ptr<Execution> prepareAorta(const AortaCall& call, const Environment& environment,
                                        const QString& reportPath);

} // namespace nightjar
