#pragma once

#include "models/analysis/series.h"
#include "views/trends/trend_plots.h"

namespace nightjar {

/// A cell's series in the units that are plotted.
struct ShownSeries {
    Series series;
    std::optional<double> baseline;
    bool asPercent = false;

    ShownSeries(Series measured, const TrendOptions& options)
        : series(std::move(measured)), baseline(baselineOf(series)), asPercent(options.asPercent) {}

    std::optional<double> percent(std::optional<double> value) const {
        return value && baseline ? std::optional(100 * *value / *baseline) : std::nullopt;
    }
    std::optional<double> shown(std::optional<double> value) const { return asPercent ? percent(value) : value; }
};

} // namespace nightjar
