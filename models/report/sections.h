#pragma once

#include "models/core/history.h"
#include "models/report/document.h"

// Parts that summaries and the inspector have in common.
namespace nightjar {

/// A link to the commit, if its repository is known.
doc::Text commitText(const Commit& commit);

/// "Commit range a...b", or that the commit is the same or unknown.
doc::Text commitRangeText(const Build& before, const Build& after);

/// A link to the CI run that the build names, or nothing.
doc::Text ciRunText(const Build& build);

doc::Table boundsTable(const std::vector<Bound>& bounds);

doc::Table versionsTable(const Build& build);

/// Two builds side by side with what differs in bold, then the commit range.
void addBuildDifferences(doc::Document& out, const QString& beforeTitle, const Build& before, const QString& afterTitle,
                         const Build& after);

/// Last good and first bad build of a failing cell, or what stands in for them.
doc::Text failureSpanText(const History& history, const Build& build, const QString& cell);

/// The outcome, what was checked, what differs from the nightly, and the next step.
void addReproduction(doc::Document& out, const Reproduction& run, const Build& localBuild);
void addReproduction(doc::Document& out, const Reproduction& run, const Artifact& local);

/// The heading and outcome of the newest local run of this cell of this build, if there was one.
void addLocalOutcome(doc::Document& out, const History& history, const Build& build, const QString& cell);

/// The failure hints and per-step times of its matrix.json, if that was imported.
void addMatrixDetails(doc::Document& out, const Result& result);

void addInjectionNotice(doc::Document& out, const Build& build);
void addChecks(doc::Document& out, const Result& result);

/// What is excluded of this cell or, without one, of the build, and why.
void addExclusionNotices(doc::Document& out, const Annotations& annotations, const Build& build, const QString& cell);

} // namespace nightjar
