#pragma once

#include "views/charts/plot.h"

namespace nightjar {

/// Gives each distinct value a row of its own, named in full. For checksums, whose distances mean nothing.
void showValuesAsRows(Plot& plot);

} // namespace nightjar
