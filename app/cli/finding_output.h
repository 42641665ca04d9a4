#pragma once

#include "app/cli/command.h"
#include "models/report/finding_text.h"

namespace nightjar::cli {

void printFinding(const Analysis& analysis, const Finding& finding);

/// Reads the database again, and prints the finding as it now stands.
void printEditedFinding(const Context& context, const QString& id);

/// Says what was done, as `{"done": ...}` or as a sentence.
void printDone(const Context& context, const QString& what);

} // namespace nightjar::cli
