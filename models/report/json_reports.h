#pragma once

#include "models/analysis/analysis.h"
#include "models/readers/json/json.h"
#include "models/report/any_finding.h"
#include "models/report/subject.h"

// The JSON that scripts rely on. Keys may be added, and never renamed or removed.

namespace nightjar {

/// A sweep has the keys of `nightjar parity` as well.
Json artifactJson(const Artifact& artifact);

/// In the form of a finding about builds. Its items name points where those name cells.
Json findingJson(const ArtifactFinding& finding);

Json buildJson(const Build& build);
Json findingJson(const Analysis& analysis, const Finding& finding);
Json findingJson(const Analysis& analysis, AnyFinding finding);
Json metricComparisonsJson(const Comparison& comparison);
/// An object, whatever the subject.
Json subjectJson(const Analysis& analysis, const Subject& subject);

} // namespace nightjar
