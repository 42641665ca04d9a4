#pragma once

#include "models/analysis/filter.h"
#include "models/items/text_table_model.h"

namespace nightjar {

/// Points in model order against ranks; each number counts the distinct digests over all settings.
TextTable parityPointsTable(const ParityReport& report, const Filter& filter);
TextTable paritySettingsTable(const ParityReport& report);
TextTable parityFlagsTable(const ParityReport& report);

/// "NVIDIA H100 · 8e88cd82"
QString parityLabel(const ParityReport& report);

} // namespace nightjar
