#pragma once

#include "models/analysis/analysis.h"

// Triage covers what was seen when it was made.
namespace nightjar {

/// What a judgement of the finding would cover now.
TriageScope scopeOf(const Analysis& analysis, const Finding& finding);

/// Opens the triaged findings that have since grown clearly, spread or changed again, and those that were marked fixed
/// and are still there.
void reopenFindings(Analysis& analysis);

} // namespace nightjar
