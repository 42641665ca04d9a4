#pragma once

#include "models/analysis/findings/finding.h"
#include "models/core/history.h"

namespace nightjar {

/// Fills in the finding's reference and evidence from the other lanes. Only exact things count as evidence, bits and
/// verdicts: one night's timing on another stack proves nothing.
void addEvidence(Finding& finding, const History& history);

} // namespace nightjar
