#pragma once

#include "models/report/subject.h"

// Summaries to paste into an issue.
namespace nightjar {

/// `build` must have a row for `cell`.
doc::Document summariseCell(const SummaryContext& context, const Build& build, const QString& cell);
doc::Document summariseBuild(const SummaryContext& context, const Build& build);

/// The commands that run a cell again: the runner's where it has the cell, and the nightly's own.
void addReproduceCommands(doc::Document& out, const SummaryContext& context, const Build& build, const QString& cell);

} // namespace nightjar
