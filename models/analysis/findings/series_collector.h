#pragma once

#include "models/analysis/findings/finding.h"
#include "models/analysis/findings/metric_series.h"

namespace nightjar {

struct CollectedSeries {
    std::vector<MetricSeries> series;
    /// What keeps values out of the series, or starts new ones: values that vanish, are invalid or are copies, and
    /// changes of set-up.
    std::vector<Change> changes;
};

/// The series of every result, without failed trials and what the user excluded. `ran` is a lane's builds in which
/// something ran.
CollectedSeries collectSeries(const BuildList& ran, const Annotations& annotations);

} // namespace nightjar
