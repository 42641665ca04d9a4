#pragma once

#include "models/analysis/comparison.h"
#include "models/report/tables/text_table.h"

// A comparison as tables, the same in the window, the terminal and summaries. Each row begins with its cell's name.
namespace nightjar {

TextTable metricComparisonTable(const Analysis& analysis, const std::vector<MetricComparison>& rows);
/// That table, for where there is no room for its last column.
TextTable withNotesAsAsterisks(TextTable table);
TextTable verdictFlipTable(const Analysis& analysis, const std::vector<VerdictFlip>& flips);
TextTable scalingTable(const Analysis& analysis, const std::vector<Scaling>& rows);

QString judgementLegend();
QString scalingLegend();

} // namespace nightjar
