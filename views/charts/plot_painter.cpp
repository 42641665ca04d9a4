#include "views/charts/plot_painter.h"

#include "views/charts/series_painter.h"
#include "views/theme/mark_painter.h"
#include "views/theme/theme.h"

#include <QPainter>

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

constexpr double frameMargin = 10;
constexpr double legendSymbolWidth = 18;

QFont plotTitleFont() {
    return theme::scaledFont(1.0, QFont::DemiBold);
}

double smallLineHeight() {
    return QFontMetricsF(axisFont()).height() + 3;
}

QStringList legendNames(const Plot& plot) {
    QStringList names;
    for (const PlotBars& layer : plot.bars)
        names << layer.name;
    if (plot.series.size() > 1) {
        for (const PlotSeries& series : plot.series)
            names << series.name;
    }
    return names;
}

/// Flows the entries into lines, from the origin. Entries past the last line are left out.
std::vector<QRectF> legendLayout(const QStringList& names, double width) {
    constexpr int mostLines = 7;
    const QFontMetricsF metrics(axisFont());
    const double room = width - 2 * frameMargin;
    std::vector<QRectF> boxes;
    QPointF pen;
    for (const QString& name : names) {
        const double wanted = std::min(room, legendSymbolWidth + metrics.horizontalAdvance(name) + 14);
        if (pen.x() + wanted > room)
            pen = {0, pen.y() + smallLineHeight()};
        if (pen.y() >= mostLines * smallLineHeight())
            break;
        boxes.emplace_back(pen, QSizeF(wanted, smallLineHeight()));
        pen.rx() += wanted;
    }
    return boxes;
}

void drawElided(QPainter& painter, const QRectF& box, const QString& text, Qt::Alignment alignment = Qt::AlignLeft) {
    const QString fitted = QFontMetricsF(painter.font()).elidedText(text, Qt::ElideMiddle, box.width());
    painter.drawText(box, static_cast<int>(alignment | Qt::AlignVCenter) | Qt::TextSingleLine, fitted);
}

void paintTitles(QPainter& painter, const Plot& plot, const QRectF& frame) {
    QRectF line(frame.left() + frameMargin, frame.top() + 6, frame.width() - 2 * frameMargin, 0);
    if (!plot.title.isEmpty()) {
        line.setHeight(QFontMetricsF(plotTitleFont()).height());
        painter.setFont(plotTitleFont());
        painter.setPen(theme::ink(1));
        drawElided(painter, line, plot.title);
    }
    painter.setFont(axisFont());
    painter.setPen(theme::muted());
    drawElided(painter, {line.bottomLeft(), QSizeF(line.width(), smallLineHeight())}, plot.subtitle);
}

void paintLegend(QPainter& painter, const Plot& plot, const QRectF& frame) {
    const QStringList names = legendNames(plot);
    const std::vector<QRectF> boxes = legendLayout(names, frame.width());
    const QPointF origin(frame.left() + frameMargin, frame.bottom() - legendHeight(plot, frame.width()));
    painter.setFont(axisFont());
    for (int i = 0; i < std::ssize(boxes); ++i) {
        const QRectF box = boxes[i].translated(origin);
        const QPointF symbol(box.left() + 7, box.center().y());
        const bool overflows = i + 1 == std::ssize(boxes) && i + 1 < names.size();
        if (i < std::ssize(plot.bars))
            painter.fillRect(QRectF(symbol - QPointF(5, 5), QSizeF(10, 10)), barBrush(plot.bars[i].mark));
        else if (!overflows)
            paintSeriesSymbol(painter, symbol, 4, plot.series[i].style);
        painter.setPen(theme::ink(0.9));
        drawElided(painter, box.adjusted(legendSymbolWidth, 0, 0, 0),
                   overflows ? QString("%1 more").arg(names.size() - i) : names[i]);
    }
}

void paintBands(QPainter& painter, const Plot& plot, const PlotGeometry& geometry) {
    const QFontMetricsF metrics(axisFont());
    const double narrowest = metrics.averageCharWidth() / 2;
    const QRectF whole = geometry.area.adjusted(0, -smallLineHeight(), 0, 0);
    painter.setFont(axisFont());
    for (std::size_t i = 0; i < plot.bands.size(); ++i) {
        const PlotBand& band = plot.bands[i];
        const QRectF strip = whole & QRectF(QPointF(geometry.pixelX(band.x.low), whole.top()),
                                            QPointF(geometry.pixelX(band.x.high), whole.bottom()));
        if (strip.isEmpty())
            continue;
        const QRectF head(strip.topLeft(), QSizeF(strip.width(), smallLineHeight()));
        painter.fillRect(strip, theme::ink(i % 2 == 0 ? 0.055 : 0.0));
        painter.fillRect(head, theme::ink(i % 2 == 0 ? 0.13 : 0.06));
        const auto label = std::ranges::find_if(
            band.labels,
            [&](const QString& text) { // Measuring is slow, and years of bands are mostly too narrow by far.
                return narrowest * static_cast<double>(text.size()) < head.width() &&
                       metrics.horizontalAdvance(text) + 2 <= head.width();
            });
        painter.setPen(theme::ink(0.85));
        if (label != band.labels.end())
            drawElided(painter, head, *label, Qt::AlignHCenter);
    }
}

QPolygonF levelOutline(const PlotLevel& level, const PlotGeometry& geometry, double factor) {
    constexpr double overhang = 4; // so that a level of one build can be seen
    QPolygonF outline;
    for (const QPointF& point : level.line) {
        if (const auto y = geometry.scaled(point.y() * factor))
            outline << QPointF(geometry.pixelX(point.x()), geometry.pixelY(*y));
    }
    if (!outline.isEmpty()) {
        outline.prepend(outline.first() - QPointF(overhang, 0));
        outline.append(outline.last() + QPointF(overhang, 0));
    }
    return outline;
}

void paintRules(QPainter& painter, const Plot& plot, const PlotGeometry& geometry) {
    painter.setFont(axisFont());
    for (const PlotRule& rule : plot.rules) {
        const auto value = geometry.scaled(rule.y);
        if (!value || !geometry.y.contains(*value))
            continue;
        const double y = geometry.pixelY(*value);
        painter.setPen(QPen(theme::alarm(), 1, Qt::DashLine));
        painter.drawLine(QPointF(geometry.area.left(), y), QPointF(geometry.area.right(), y));
        painter.setPen(theme::ink(0.85));
        const double top = y - smallLineHeight() < geometry.area.top() ? y : y - smallLineHeight();
        drawElided(painter, QRectF(geometry.area.left() + 4, top, geometry.area.width() - 8, smallLineHeight()),
                   rule.label, Qt::AlignLeft);
    }
}

void paintLevels(QPainter& painter, const PlotSeries& series, const PlotGeometry& geometry) {
    constexpr double bandSigmas = 2;
    painter.save();
    painter.setClipRect(geometry.area);
    for (const PlotLevel& level : series.levels) {
        QPolygonF band = levelOutline(level, geometry, std::exp(bandSigmas * level.noise));
        std::ranges::reverse(band);
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme::withAlpha(theme::seriesColour(series.style), 0.12));
        painter.drawPolygon(band + levelOutline(level, geometry, std::exp(-bandSigmas * level.noise)));
        painter.setPen(QPen(theme::ink(0.55), 1));
        painter.drawPolyline(levelOutline(level, geometry, 1));
        if (level.step != Mark::None) {
            const double x = geometry.pixelX(level.stepX);
            painter.setPen(QPen(markColour(level.step), 1, Qt::DashLine));
            painter.drawLine(QPointF(x, geometry.area.top()), QPointF(x, geometry.area.bottom()));
            paintMark(painter, {x, geometry.area.top() + markSize / 2}, markSize, level.step);
        }
    }
    painter.restore();
}

void paintRing(QPainter& painter, QPointF centre, const QColor& colour, double radius) {
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(colour, 1.6));
    painter.drawEllipse(centre, radius, radius);
}

void paintSelection(QPainter& painter, const PlotSeries& series, const PlotGeometry& geometry,
                    const Selection& selection) {
    if (selection.buildId == 0 || series.cell != selection.cell)
        return;
    const auto point = std::ranges::find(series.points, selection.buildId, &PlotPoint::buildId);
    if (const auto position = point != series.points.end() ? geometry.place(*point) : std::nullopt)
        paintRing(painter, *position, theme::ink(1), point->mark == Mark::None ? 6 : 10);
}

} // namespace

QFont axisFont() {
    return theme::scaledFont(0.88);
}

QBrush barBrush(Mark mark) {
    // Layers differ in lightness as well as in hue: failures are the darkest, skips the faintest.
    const double strength = mark == Mark::Fail ? 1 : mark == Mark::Record ? 0.7 : mark == Mark::Pass ? 0.45 : 0.25;
    return theme::withAlpha(markColour(mark), strength);
}

double headerHeight(const Plot& plot) {
    const double title = plot.title.isEmpty() ? 0 : QFontMetricsF(plotTitleFont()).height();
    return 10 + title + (plot.subtitle.isEmpty() ? 0 : smallLineHeight()) +
           (plot.bands.empty() ? 2 : smallLineHeight());
}

double legendHeight(const Plot& plot, double width) {
    const std::vector<QRectF> boxes = legendLayout(legendNames(plot), width);
    return boxes.empty() ? 0 : boxes.back().bottom() + 4;
}

void paintBehindSeries(QPainter& painter, const Plot& plot, const PlotGeometry& geometry, const QRectF& frame) {
    painter.fillRect(frame, theme::ink(0));
    paintTitles(painter, plot, frame);
    paintBands(painter, plot, geometry);
    for (const PlotSeries& series : plot.series)
        paintLevels(painter, series, geometry);
    paintRules(painter, plot, geometry);
    paintLegend(painter, plot, frame);
}

void paintAxes(QPainter& painter, const PlotGeometry& geometry, const std::vector<Tick>& xTicks,
               const std::vector<Tick>& yTicks) {
    constexpr double tickLength = 5;
    constexpr double labelDistance = 7;
    const QRectF& area = geometry.area;
    const auto drawLabel = [&](QPointF anchor, Qt::Alignment alignment, const QString& text) {
        painter.setPen(theme::muted());
        painter.drawText(QRectF(anchor, QSizeF()), static_cast<int>(alignment) | Qt::TextDontClip | Qt::TextSingleLine,
                         text);
    };
    painter.setFont(axisFont());
    for (const Tick& tick : yTicks) {
        const double y = std::floor(geometry.pixelY(tick.position));
        painter.fillRect(QRectF(area.left(), y, area.width(), 1), theme::withAlpha(theme::ink(1), 0.09));
        drawLabel({area.left() - labelDistance, y}, Qt::AlignRight | Qt::AlignVCenter, tick.label);
    }
    const double base = std::floor(area.bottom());
    painter.fillRect(QRectF(area.left(), base, area.width(), 1), theme::ink(0.3));
    for (const Tick& tick : xTicks) {
        if (!geometry.x.contains(tick.position))
            continue;
        const double x = std::floor(geometry.pixelX(tick.position));
        painter.fillRect(QRectF(x, base, 1, tickLength), theme::ink(0.3));
        const double rightmost =
            area.right() + rightGutter - 1 - QFontMetricsF(painter.font()).horizontalAdvance(tick.label) / 2;
        drawLabel({std::min(x, rightmost), base + labelDistance}, Qt::AlignHCenter | Qt::AlignTop, tick.label);
    }
}

void paintOverSeries(QPainter& painter, const Plot& plot, const PlotGeometry& geometry,
                     const PlotHighlights& highlights) {
    paintSeries(painter, plot, geometry);
    for (const PlotSeries& series : plot.series)
        paintSelection(painter, series, geometry, highlights.selection);
    if (!geometry.hasValues(plot)) {
        painter.setFont(axisFont());
        painter.setPen(theme::muted());
        drawElided(painter, geometry.area, plot.logScale ? "No values above zero" : "No values", Qt::AlignHCenter);
    }
    if (const auto hovered = highlights.hovered) {
        if (const auto position = geometry.place(plot.series.at(hovered->series).points.at(hovered->point)))
            paintRing(painter, *position, theme::muted(), 6);
    }
    if (const auto dragged = highlights.dragged) {
        const QRectF band(QPointF(geometry.pixelX(dragged->low), geometry.area.top()),
                          QPointF(geometry.pixelX(dragged->high), geometry.area.bottom()));
        painter.fillRect(band & geometry.area, theme::withAlpha(theme::accent(), 0.2));
    }
}

} // namespace nightjar
