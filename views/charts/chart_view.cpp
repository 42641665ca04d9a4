#include "views/charts/chart_view.h"

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

constexpr double zoomPerStep = 0.8;

} // namespace

ChartView::ChartView(QWidget* parent) : ChartCanvas(parent) {
    viewport()->setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
}

void ChartView::resetZoom() {
    setXRange(plot().x.range);
}

void ChartView::mousePressEvent(QMouseEvent* event) {
    const bool pans = event->button() == Qt::MiddleButton || event->modifiers().testFlag(Qt::ControlModifier);
    if (pans || event->button() == Qt::LeftButton)
        m_drag = {event->position(), plotGeometry().x, pans};
}

void ChartView::mouseMoveEvent(QMouseEvent* event) {
    if (!m_drag) {
        hover(event->position(), event->globalPosition().toPoint());
        return;
    }
    const double from = plotGeometry().valueX(m_drag->start.x());
    const double to = plotGeometry().valueX(event->position().x());
    if (m_drag->pans)
        setXRange({m_drag->rangeAtStart.low + from - to, m_drag->rangeAtStart.high + from - to});
    else if (std::abs(event->position().x() - m_drag->start.x()) >= QApplication::startDragDistance())
        setHighlights({highlights().selection, {}, Range{std::min(from, to), std::max(from, to)}});
}

void ChartView::mouseReleaseEvent(QMouseEvent* event) {
    const auto drag = std::exchange(m_drag, std::nullopt);
    const auto dragged = highlights().dragged;
    setHighlights({highlights().selection, {}, {}});
    if (!drag || drag->pans)
        return;
    if (dragged)
        setXRange(*dragged);
    else if (const auto point = plotGeometry().pointNear(plot(), event->position()))
        pick(*point);
}

void ChartView::mouseDoubleClickEvent(QMouseEvent*) {
    resetZoom();
}

void ChartView::leaveEvent(QEvent*) {
    setHighlights({highlights().selection, {}, highlights().dragged});
}

void ChartView::wheelEvent(QWheelEvent* event) {
    if (m_wheelNeedsCtrl && !event->modifiers().testFlag(Qt::ControlModifier)) {
        event->ignore();
        return;
    }
    const double steps = event->angleDelta().y() / static_cast<double>(QWheelEvent::DefaultDeltasPerStep);
    zoomAround(plotGeometry().valueX(event->position().x()), std::pow(zoomPerStep, steps));
    event->accept();
}

void ChartView::keyPressEvent(QKeyEvent* event) {
    const double centre = plotGeometry().valueX(plotGeometry().area.center().x());
    switch (event->key()) {
    case Qt::Key_Left: moveSelection(0, -1); break;
    case Qt::Key_Right: moveSelection(0, 1); break;
    case Qt::Key_Up: moveSelection(-1, 0); break;
    case Qt::Key_Down: moveSelection(1, 0); break;
    case Qt::Key_Plus:
    case Qt::Key_Equal: zoomAround(centre, zoomPerStep); break;
    case Qt::Key_Minus: zoomAround(centre, 1 / zoomPerStep); break;
    case Qt::Key_0: resetZoom(); break;
    default: event->ignore();
    }
}

void ChartView::hover(QPointF position, QPoint globalPosition) {
    const auto point = plotGeometry().pointNear(plot(), position);
    if (point != highlights().hovered)
        setHighlights({highlights().selection, point, {}});
    const QString text = point && plot().describePoint
                             ? plot().describePoint(plot().series.at(point->series), point->point)
                             : describeBackground(position);
    if (text.isEmpty())
        QToolTip::hideText();
    else
        QToolTip::showText(globalPosition, plainToolTip(text), this);
}

QString ChartView::describeBackground(QPointF position) const {
    const QRectF area = plotGeometry().area;
    const double x = plotGeometry().valueX(position.x());
    const auto slot = std::lround(x);
    if (area.contains(position) && plot().describeSlot && slot >= 0 && slot < plot().x.slotCount)
        return plot().describeSlot(plot(), static_cast<int>(slot));
    if (position.y() >= area.top() || !plotGeometry().x.contains(x))
        return {};
    // A narrow band has no room for its whole label.
    const auto band = std::ranges::find_if(plot().bands, [&](const PlotBand& b) { return b.x.contains(x); });
    return band != plot().bands.end() ? band->labels.value(0) : QString();
}

void ChartView::zoomAround(double x, double factor) {
    const Range range = plotGeometry().x;
    setXRange({x + (range.low - x) * factor, x + (range.high - x) * factor});
}

void ChartView::pick(PointRef point) {
    const Selection selection = plot().series.at(point.series).selectionAt(point.point);
    if (selection.buildId != 0)
        emit picked(selection);
}

void ChartView::moveSelection(int seriesStep, int pointStep) {
    const auto& series = plot().series;
    const Selection& selected = highlights().selection;
    const auto holdsCell = [&](const PlotSeries& s) { return !s.points.empty() && s.cell == selected.cell; };
    const auto current = std::ranges::find_if(series, holdsCell);
    const auto wanted = current == series.end() ? 0 : current - series.begin() + seriesStep;
    if (wanted < 0 || wanted >= std::ssize(series) || series[wanted].points.empty())
        return;

    const auto& points = series[wanted].points;
    const auto ofBuild = std::ranges::find(points, selected.buildId, &PlotPoint::buildId);
    const auto index = std::clamp<std::ptrdiff_t>(ofBuild - points.begin() + pointStep, 0, std::ssize(points) - 1);
    if (const double x = points[index].x; !plotGeometry().x.contains(x))
        setXRange({x - plotGeometry().x.span() / 2, x + plotGeometry().x.span() / 2});
    pick({static_cast<int>(wanted), static_cast<int>(index)});
}

} // namespace nightjar
