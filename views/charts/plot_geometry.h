#pragma once

#include "views/charts/plot.h"

#include <QRectF>

#include <cmath>
#include <span>

namespace nightjar {

struct PointRef {
    int series = 0;
    int point = 0;

    bool operator==(const PointRef&) const = default;
};

/// Where a plot's values land on the screen.
struct PlotGeometry {
    QRectF area;
    Range x;
    Range y; ///< in scaled values
    bool logScale = false;

    bool canShow(double value) const { return !logScale || value > 0; }
    /// The value on the y axis's own scale. Nothing for what a log scale cannot show.
    std::optional<double> scaled(std::optional<double> value) const {
        if (!value || !canShow(*value))
            return std::nullopt;
        return logScale ? std::log10(*value) : *value;
    }
    double pixelX(double value) const { return area.left() + (value - x.low) / x.span() * area.width(); }
    double pixelY(double scaledValue) const { return area.bottom() - (scaledValue - y.low) / y.span() * area.height(); }
    double valueX(double pixel) const { return x.low + (pixel - area.left()) / area.width() * x.span(); }
    /// With one more on either side, so that a line runs to the edges. All the points of a series that is not joined.
    std::span<const PlotPoint> pointsInView(const PlotSeries& series) const;
    /// The unbroken lines of two points or more. All their values can be shown on the scale.
    std::vector<std::span<const PlotPoint>> stretchesOf(std::span<const PlotPoint> points) const;
    /// Nothing for a point that is out of range, or has neither value nor mark.
    std::optional<QPointF> place(const PlotPoint& point) const;

    bool hasValues(const Plot& plot) const;
    /// The scaled y range that holds what is visible in `x`, with a margin.
    Range fittedY(const Plot& plot) const;
    /// The same for several plots of lines at once.
    Range fittedY(std::span<const Plot> plots) const;
    std::optional<PointRef> pointNear(const Plot& plot, QPointF pixel) const;
};

} // namespace nightjar
