#pragma once

#include "models/experiments/experiment.h"

// The preset that runs AORTA itself, on a target.
namespace nightjar {

/// No other build is offered AORTA's commands.
bool isAortaBuild(const Build& build);

/// Reruns one cell of a build, which may be null. Throws InputError if AORTA cannot, or an option does not apply.
Command aortaCommand(const Build* build, const QString& cell, const RunOptions& options);

/// The nightly's time limit for one trial.
double nightlysSecondsFor(const QString& cell);
bool needsServingEngine(const QString& cell);

/// For one of AORTA's cells that the native runner lacks.
QString aortaAdvice(const QString& cell);

/// Failed rows have no `world_size`, so the nightly's own matrix fills in.
int ranksOf(const Result& result);

/// The shell lines that bring a checkout to a build's commit and AORTA version.
QStringList pinCommands(const Build& build);

/// The shell lines that rerun a row's recipe. Empty unless the row is AORTA's, and names a plain recipe path.
QStringList originalCommands(const Build& build, const Result& result);

/// Whether a report's recipe is a plain path inside a checkout. No other is ever opened or put in a command.
bool isPlainRecipePath(const QString& path);

/// A recipe with only the named cell, since no option of AORTA's selects one. An empty name keeps a recipe's only
/// cell. Throws InputError.
QByteArray recipeWithOneCell(const QByteArray& recipe, const QString& cellName, std::optional<int> trials);

} // namespace nightjar
