#include "views/charts/series_painter.h"

#include "models/core/parallel.h"
#include "views/charts/plot_painter.h"
#include "views/charts/thinning.h"
#include "views/theme/mark_painter.h"
#include "views/theme/theme.h"

#include <QPaintEngine>
#include <QPainter>

#include <algorithm>
#include <cmath>
#include <map>

namespace nightjar {
namespace {

/// Tells a symbol that would show from one that would lie on its like.
class Overprint {
public:
    Overprint(const QRectF& area, double pixels)
        : m_corner(area.topLeft()),
          m_pixels(pixels),
          m_squares(QPoint(), (area.size() / pixels).toSize().expandedTo({0, 0}) + QSize(1, 1)),
          m_taken(static_cast<std::size_t>(m_squares.width()) * m_squares.height()) {}

    bool isNew(QPointF position) {
        const QPoint square = ((position - m_corner) / m_pixels).toPoint();
        if (!m_squares.contains(square))
            return true;
        auto taken = m_taken[static_cast<std::size_t>(square.y()) * m_squares.width() + square.x()];
        const bool wasFree = !taken;
        taken = true;
        return wasFree;
    }

private:
    QPointF m_corner;
    double m_pixels;
    QRect m_squares;
    std::vector<bool> m_taken;
};

/// Paints one shape in many places. On a screen, many are copied from one picture, to the nearest pixel.
void paintAtEach(QPainter& painter, const std::vector<QPointF>& centres,
                 const std::function<void(QPainter&, QPointF)>& paintShape) {
    constexpr std::size_t fewestToCopy = 30;
    if (centres.size() < fewestToCopy || painter.paintEngine()->type() != QPaintEngine::Raster) {
        for (const QPointF centre : centres)
            paintShape(painter, centre);
        return;
    }
    const double ratio = painter.device()->devicePixelRatio();
    const int reach = qCeil(markSize * ratio / 2) + 1;
    const QPointF middle = QPointF(reach, reach) / ratio;
    QImage picture(2 * reach, 2 * reach, QImage::Format_ARGB32_Premultiplied);
    picture.setDevicePixelRatio(ratio);
    picture.fill(Qt::transparent);
    QPainter onPicture(&picture);
    onPicture.setRenderHint(QPainter::Antialiasing);
    paintShape(onPicture, middle);
    onPicture.end();
    for (const QPointF centre : centres)
        painter.drawImage(QPointF(((centre - middle) * ratio).toPoint()) / ratio, picture);
}

double pixelsPerPoint(const PlotSeries& series, const PlotGeometry& geometry) {
    const auto& points = series.points;
    const auto inView = std::ranges::upper_bound(points, geometry.x.high, {}, &PlotPoint::x) -
                        std::ranges::lower_bound(points, geometry.x.low, {}, &PlotPoint::x);
    return geometry.area.width() / std::max(1.0, static_cast<double>(inView));
}

/// In a crowded line the dots would merge.
bool isCrowded(const PlotSeries& series, const PlotGeometry& geometry) {
    constexpr double pixelsPerDot = 4;
    return series.joined && pixelsPerPoint(series, geometry) < pixelsPerDot;
}

/// The little that is drawn of a series that may have thousands of points.
struct VisibleSeries {
    std::vector<QPolygonF> lines;
    std::vector<QPointF> dots;
    std::vector<std::pair<QPointF, Mark>> marks;
};

constexpr double dotRadius = 2.4;

VisibleSeries visiblePartOf(const PlotSeries& series, const PlotGeometry& geometry, bool thinsLines) {
    VisibleSeries visible;
    if (thinsLines && series.joined)
        visible.lines = thinnedLines(series, geometry);
    const std::span<const PlotPoint> points = geometry.pointsInView(series);
    const auto joinedToPrevious = [&](std::size_t i) {
        return i > 0 && i < points.size() && !points[i].followsGap && points[i].y && points[i - 1].y;
    };
    // Of a crowded line, only the dots that it does not reach are drawn.
    const bool allDots = !isCrowded(series, geometry);
    Overprint drawn(geometry.area, dotRadius);
    for (std::size_t i = 0; i < points.size(); ++i) {
        const Mark mark = points[i].mark;
        if (mark == Mark::None && !allDots && (joinedToPrevious(i) || joinedToPrevious(i + 1)))
            continue;
        const auto position = geometry.place(points[i]);
        if (position && mark != Mark::None)
            visible.marks.emplace_back(*position, mark);
        else if (position && drawn.isNew(*position))
            visible.dots.push_back(*position);
    }
    return visible;
}

void paintThinnedLines(QPainter& painter, const PlotSeries& series, const std::vector<QPolygonF>& lines,
                       const PlotGeometry& geometry) {
    // Qt strokes a wide polyline as one shape, in a time that grows with its crossings. Hairlines and single segments
    // have fast paths.
    const bool crowded = isCrowded(series, geometry);
    painter.setPen(QPen(theme::seriesColour(series.style), crowded ? 1 : seriesLineWidth, Qt::SolidLine, Qt::FlatCap));
    const bool isHairline = crowded && painter.device()->devicePixelRatio() <= 1;
    // With several points to a pixel the strokes are upright, and smoothing them would only cost time.
    constexpr double uprightBelow = 0.5;
    painter.setRenderHint(QPainter::Antialiasing, !isHairline || pixelsPerPoint(series, geometry) >= uprightBelow);
    for (const QPolygonF& line : lines) {
        if (isHairline) {
            painter.drawPolyline(line);
            continue;
        }
        for (qsizetype i = 1; i < line.size(); ++i)
            painter.drawLine(line[i - 1], line[i]);
    }
}

void paintThinnedBars(QPainter& painter, const Plot& plot, const PlotGeometry& geometry) {
    // Narrow bars fill whole pixels, since gaps between them would only shimmer.
    constexpr double narrowestWithGaps = 5;
    const double slotWidth = geometry.area.width() / geometry.x.span();
    for (const int slot : thinnedSlots(plot, geometry)) {
        const double centre = geometry.pixelX(slot);
        Range x{centre - slotWidth * barShareOfSlot / 2, centre + slotWidth * barShareOfSlot / 2};
        if (slotWidth <= 1)
            x = {std::floor(centre), std::floor(centre) + 1};
        else if (slotWidth < narrowestWithGaps)
            x = {std::round(centre - slotWidth / 2), std::round(centre + slotWidth / 2)};
        int below = 0;
        for (const PlotBars& layer : plot.bars) {
            const int count = layer.counts.at(slot);
            if (count > 0) {
                painter.fillRect(
                    QRectF(QPointF(x.low, geometry.pixelY(below + count)), QPointF(x.high, geometry.pixelY(below))),
                    barBrush(layer.mark));
            }
            below += count;
        }
        // One failure among a hundred cells would be thinner than a pixel.
        constexpr double lowestFailure = 4;
        if (const PlotBars& lowest = plot.bars.front(); lowest.mark == Mark::Fail && lowest.counts.at(slot) > 0)
            painter.fillRect(QRectF(x.low, geometry.pixelY(0) - lowestFailure, x.span(), lowestFailure),
                             barBrush(Mark::Fail));
    }
}

void paintSpreads(QPainter& painter, const PlotSeries& series, const PlotGeometry& geometry) {
    const double cap = isCrowded(series, geometry) ? 0 : dotRadius;
    painter.setPen(QPen(theme::withAlpha(theme::seriesColour(series.style), 0.55), 1));
    for (const PlotSpread& spread : series.spreads) {
        const auto low = geometry.place({spread.x, spread.y.low});
        const auto high = geometry.place({spread.x, spread.y.high});
        if (!low || !high)
            continue;
        painter.drawLine(*low, *high);
        for (const QPointF end : {*low, *high})
            painter.drawLine(end - QPointF(cap, 0), end + QPointF(cap, 0));
    }
}

} // namespace

void paintSeries(QPainter& painter, const Plot& plot, const PlotGeometry& geometry) {
    const bool dense = isDense(plot);
    std::vector<VisibleSeries> visible(plot.series.size());
    forEachInParallel(visible.size(),
                      [&](std::size_t i) { visible[i] = visiblePartOf(plot.series[i], geometry, dense); });
    if (dense) {
        painter.save();
        painter.setClipRect(geometry.area.toAlignedRect());
        paintThinnedBars(painter, plot, geometry);
        for (std::size_t i = 0; i < visible.size(); ++i)
            paintThinnedLines(painter, plot.series[i], visible[i].lines, geometry);
        painter.restore();
    }
    for (std::size_t i = 0; i < visible.size(); ++i) {
        paintSpreads(painter, plot.series[i], geometry);
        paintAtEach(painter, visible[i].dots, [&](QPainter& on, QPointF centre) {
            paintSeriesSymbol(on, centre, dotRadius, plot.series[i].style);
        });
    }
    std::map<Mark, std::vector<QPointF>> marks;
    for (const VisibleSeries& series : visible) {
        for (const auto& [position, mark] : series.marks)
            marks[mark].push_back(position);
    }
    for (auto& places : marks) {
        Overprint drawn(geometry.area, markSize / 4);
        std::erase_if(places.second, [&](QPointF position) { return !drawn.isNew(position); });
        paintAtEach(painter, places.second,
                    [&](QPainter& on, QPointF centre) { paintMark(on, centre, markSize, places.first); });
    }
}

} // namespace nightjar
