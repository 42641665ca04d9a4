#pragma once

#include "models/analysis/findings/finding.h"
#include "models/experiments/symptom.h"

namespace nightjar {

struct FindingTarget {
    QString cell;
    Symptom symptom;
};

/// The finding's most telling cell that the runner has, else its most telling one. Nothing for an outage or for what
/// went missing.
std::optional<FindingTarget> reproductionTarget(const Finding& finding, const QStringList& nativeCells);

} // namespace nightjar
