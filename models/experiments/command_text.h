#pragma once

#include "models/core/build.h"

// Commands as text for people to read and paste. Nightjar itself never hands text to a shell.
namespace nightjar {

/// Each argument stays one word, whatever it holds.
QString shellText(const QStringList& arguments);

/// Failed rows have no `world_size`, so the nightly's own matrix fills in.
int ranksOf(const Result& result);

/// The shell lines that bring a checkout to a build's commit and AORTA version.
QStringList pinCommands(const Build& build);

/// The shell lines that rerun a row's recipe with AORTA itself. Empty if the row names no plain recipe path.
QStringList originalCommands(const Build& build, const Result& result);

} // namespace nightjar
