#pragma once

#include "models/domain/build.h"
#include "views/charts/plot.h"

namespace nightjar {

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
