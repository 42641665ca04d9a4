#pragma once

#include "models/domain/timestamp.h"
#include "views/charts/plot.h"

// Qt Charts' own ticks show local time, and none at all on a log axis shorter than a decade.
namespace nightjar {

struct Tick {
    double position = 0;
    QString label;
};

/// Round numbers, with as many decimals as it takes to tell them apart.
std::vector<Tick> linearTicks(Range range, int most);
/// The range and the positions are decimal logarithms.
std::vector<Tick> logTicks(Range range, int most);
/// The range is in days since 1970; labels are UTC.
std::vector<Tick> dateTicks(Range range, int most);
std::vector<Tick> slotTicks(Range range, int most, const PlotAxis& axis);

/// "Aug 26", or "2026-08-26" on an axis long enough for years to matter.
QString axisDateText(Timestamp time, double spanInDays);

} // namespace nightjar
