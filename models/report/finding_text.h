#pragma once

#include "models/analysis/analysis.h"

// A finding in plain sentences. They claim only what the data shows: a change "coincides with", and is never "caused
// by".

namespace nightjar {

using ItemGroup = std::vector<const FindingItem*>;

/// What happened, without a full stop: "inference_offline: tokens_per_sec fell 16% (3,990 → 3,347 tokens/s)".
QString headlineOf(const Analysis& analysis, const Finding& finding);

/// Names up to two cells, and counts more.
QString cellsText(const Analysis& analysis, const ItemGroup& group);

/// "−16%" for a timing, and the exact difference for anything else: "+2.861e-06".
QString changeText(const MetricInfo& info, std::optional<double> before, std::optional<double> after);

/// Since when, and what went unobserved.
QString whenText(const Finding& finding);

/// What differs between the last good build, or the reference, and the first bad one. May be empty.
QString coincidenceText(const Analysis& analysis, const Finding& finding);

/// Whether it is provisional, over, or no longer measured. May be empty.
QString statusText(const Analysis& analysis, const Finding& finding);

/// What the numbers include that a reader might not expect. May be empty.
QString caveatText(const Finding& finding);

/// All of the above but the headline, with the evidence, leaving out the empty ones.
QStringList sentencesOf(const Analysis& analysis, const Finding& finding);

/// "active", "provisional", "recovered", "reverted" or "past".
QString activityText(const Finding& finding);

} // namespace nightjar
