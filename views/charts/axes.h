#pragma once

#include "models/core/build.h"
#include "models/core/timestamp.h"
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

/// Builds laid along an x axis, one slot each or by the calendar, with their stacks as bands.
struct BuildAxis {
    enum class Spacing { Even, Calendar };

    /// `builds` must not be empty.
    BuildAxis(const BuildList& builds, Spacing spacing);

    PlotAxis axis;
    std::vector<double> positions;
    std::vector<bool> gaps; ///< whether nights are missing before each build
    std::vector<PlotBand> bands;
};

/// One slot for each label.
PlotAxis slotAxis(const QStringList& labels);

/// Lane, time, stack and commit, a line each.
QString buildToolTip(const Build& build);

} // namespace nightjar
