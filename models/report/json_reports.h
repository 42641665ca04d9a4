#pragma once

#include "models/analysis/analysis.h"
#include "models/analysis/gate.h"
#include "models/readers/json/json.h"
#include "models/report/finding_text.h"
#include "models/report/subject.h"

// The JSON that scripts rely on. Keys may be added, and never renamed or removed.

namespace nightjar {

/// A sweep has the keys of `nightjar parity` as well.
Json artifactJson(const Artifact& artifact);

Json buildJson(const Build& build);
Json findingJson(const Analysis& analysis, const Finding& finding);
Json metricComparisonsJson(const Comparison& comparison);
/// An object, whatever the subject.
Json subjectJson(const Analysis& analysis, const Subject& subject);

Json standingJson(const Analysis& analysis, const Standing& standing);

} // namespace nightjar
