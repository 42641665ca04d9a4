#pragma once

#include "models/core/history.h"

namespace nightjar {

/// The unbroken run of failures that a failing result belongs to. Builds where the cell did not run neither end nor
/// extend it.
struct FailureSpan {
    const Build* firstBad = nullptr;
    const Build* lastGood = nullptr; ///< null when the cell was never seen passing in this lane before
    const Build* recovered = nullptr;
    int failingBuilds = 0;
};

/// `cell` must fail in `build`.
FailureSpan failureSpan(const History& history, const Build& build, const QString& cell);

/// A build of another lane in which the cell passed: one of the same commit if there is one, else the newest before.
/// It stands in for "last good" when the lane has none.
const Build* referenceInOtherLane(const History& history, const Build& build, const QString& cell);

} // namespace nightjar
