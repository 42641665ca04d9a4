#pragma once

#include "models/analysis/artifacts/attribution.h"
#include "models/analysis/selector.h"
#include "models/report/tables/text_table.h"

namespace nightjar {

/// Points x ranks, in model order, with the first varying point stressed.
TextTable parityPointsTable(const ParitySweep& sweep, const Filter& filter);

/// Protocols across and the other variables down. A cell names the group of each launch with those values.
TextTable digestGridTable(const ParitySweep& sweep, const DigestGroups& grouped);

TextTable parityLaunchesTable(const ParitySweep& sweep);
TextTable parityFlagsTable(const ParitySweep& sweep);

} // namespace nightjar
