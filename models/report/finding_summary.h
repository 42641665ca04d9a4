#pragma once

#include "models/analysis/gate.h"
#include "models/report/subject.h"

namespace nightjar {

doc::Document summariseFinding(const SummaryContext& context, const Finding& finding);

/// How its lane stands, if this is the lane's newest build.
std::optional<Standing> standingAt(const Analysis& analysis, const Build& build);
void addLaneWarnings(doc::Document& out, const Analysis& analysis, const QString& lane);

/// What a build's summary lists: for the lane's newest build all that is still active, else what began with it.
std::vector<const Finding*> findingsOfBuild(const Analysis& analysis, const Build& build);
/// Of those, what is news with it, and what it ended. Returns the former.
std::vector<const Finding*> addNewsOfBuild(doc::Document& out, const SummaryContext& context, const Build& build);
void addOlderFindings(doc::Document& out, const SummaryContext& context, const Build& build,
                      const std::vector<const Finding*>& news);

/// State, note and issue link, unless nobody has touched the finding.
void addTriage(doc::Document& out, const Triage& triage);

} // namespace nightjar
