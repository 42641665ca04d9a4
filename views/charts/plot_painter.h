#pragma once

#include "views/charts/axes.h"
#include "views/charts/plot_geometry.h"

#include <QBrush>
#include <QFont>

class QPainter;

// What Qt Charts has no part for. It is all drawn as plain text and shapes, so imported names stay text, and an SVG
// export stays vector.
namespace nightjar {

inline constexpr double rightGutter = 22;
inline constexpr double seriesLineWidth = 1.5;
inline constexpr double barShareOfSlot = 0.8;

struct PlotHighlights {
    Selection selection;
    std::optional<PointRef> hovered;
    std::optional<Range> dragged;
};

/// The room that the title and band labels take above the plot area, and the legend below its axis.
double headerHeight(const Plot& plot);
double legendHeight(const Plot& plot, double width);
QFont axisFont();
QBrush barBrush(Mark mark);

void paintBehindSeries(QPainter& painter, const Plot& plot, const PlotGeometry& geometry, const QRectF& frame);
void paintAxes(QPainter& painter, const PlotGeometry& geometry, const std::vector<Tick>& xTicks,
               const std::vector<Tick>& yTicks);
void paintOverSeries(QPainter& painter, const Plot& plot, const PlotGeometry& geometry,
                     const PlotHighlights& highlights);

} // namespace nightjar
