#pragma once

#include "models/core/history.h"

namespace nightjar {

/// A local run that passed without an injected fault.
bool canBeBaseline(const Build& run, const QString& cell);

/// The earlier runs that `run` may be compared with, oldest first: the same computation on the same device in the same
/// environment, from the newest one that the user accepted on. The first one's bits are the baseline's.
std::vector<const Result*> localBaseline(const History& history, const Build& run, const QString& cell);

} // namespace nightjar
