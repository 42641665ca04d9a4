#pragma once

#include "models/analysis/analysis.h"

// What the history says about a failure whose report says little.
namespace nightjar {

/// What was unusual, how often it fails, and whether it looks like a flake. None for other kinds of finding.
QStringList failureSentences(const Analysis& analysis, const Finding& finding);

/// The same code has passed on the same stack, both before and after it.
bool looksLikeFlake(const Finding& finding);

/// Whether both are failures of one entry, close enough in time to be looked at together.
bool areRelatedFailures(const Finding& first, const Finding& second);

} // namespace nightjar
