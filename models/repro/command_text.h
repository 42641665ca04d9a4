#pragma once

#include "models/domain/build.h"

// Commands as text for people to read and paste. Nightjar itself never hands text to a shell.
namespace nightjar {

/// Each argument stays one word, whatever it holds.
QString shellText(const QStringList& arguments);

/// The shell lines that rerun a row's recipe with AORTA itself. Empty if the row names no recipe.
QStringList originalCommands(const Build& build, const Result& result);

} // namespace nightjar
