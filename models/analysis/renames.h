#pragma once

#include "models/analysis/findings/finding.h"
#include "models/core/history.h"

namespace nightjar {

/// For cells that went missing as others with the same metrics began, the likeliest pairs. It is only ever an offer:
/// whether two names mean the same work is for the user to say.
JoinEdit likelyRenames(const Finding& finding);

/// Throws InputError unless both are cells of one project, and no build has both.
JoinEdit joinOf(const History& history, const QString& oldName, const QString& newName);

} // namespace nightjar
