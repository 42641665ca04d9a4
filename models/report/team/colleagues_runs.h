#pragma once

#include "models/core/history.h"
#include "models/report/document.h"

// What colleagues' reproductions showed, each with who ran it and on what.
namespace nightjar {

void addColleaguesRuns(doc::Document& out, const History& history, const Build& build, const QString& cell);
void addColleaguesRuns(doc::Document& out, const History& history, const Artifact& artifact);

} // namespace nightjar
