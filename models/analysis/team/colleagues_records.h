#pragma once

#include "models/analysis/analysis.h"

namespace nightjar {

/// Finds the finding that each colleague's triage, split and bisection is about, and stores that. True if it stored
/// anything, so that the analysis is out of date. Throws nightjar::Error.
bool attachColleaguesRecords(const QString& databasePath, const Analysis& analysis);

} // namespace nightjar
