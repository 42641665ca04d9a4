#pragma once

#include "models/core/build.h"
#include "models/readers/json/json.h"

namespace nightjar {

/// The build as a nightly report, from which readNightlyReport() gives back its lane, time, commit, properties,
/// verdicts, reasons and measurements. It is for the builds of result files, which have no bounds or trials.
Json reportOf(const Build& build);

} // namespace nightjar
