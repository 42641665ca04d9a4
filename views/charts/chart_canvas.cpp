#include "views/charts/chart_canvas.h"

#include "views/charts/axes.h"
#include "views/charts/chart_series.h"

#include <QChart>

#include <algorithm>

namespace nightjar {
namespace {

double widestLabel(const std::vector<Tick>& ticks) {
    const QFontMetricsF metrics(axisFont());
    double widest = 0;
    for (const Tick& tick : ticks)
        widest = std::max(widest, metrics.horizontalAdvance(tick.label));
    return widest;
}

} // namespace

ChartCanvas::ChartCanvas(QWidget* parent) : QGraphicsView(parent) {
    setScene(new QGraphicsScene(this));
    setAlignment(Qt::AlignLeft | Qt::AlignTop);
    setFrameShape(NoFrame);
    setRenderHint(QPainter::Antialiasing);
    // The scene changes only just before it is painted.
    setViewportUpdateMode(NoViewportUpdate);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setInteractive(false);
    setAcceptDrops(false);
    viewport()->setAcceptDrops(false);
}

ChartCanvas::~ChartCanvas() = default;

void ChartCanvas::setPlot(Plot plot) {
    if (plot.x.range != m_plot.x.range)
        m_geometry.x = plot.x.range;
    m_plot = std::move(plot);
    m_geometry.logScale = m_plot.logScale;
    m_highlights.hovered.reset();
    setAccessibleName("Chart: " + m_plot.title + ", " + m_plot.subtitle);
    m_chart.reset();
    invalidateLayout();
}

const Plot& ChartCanvas::plot() const {
    m_plot.complete();
    return m_plot;
}

void ChartCanvas::setXRange(Range range) {
    const Range whole = m_plot.x.range;
    const double narrowest = std::min(whole.span(), m_plot.x.slotCount == 0 ? 1 / 24.0 : 2.0);
    const double span = std::clamp(range.span(), narrowest, whole.span());
    const double low = std::max(whole.low, std::min((range.low + range.high - span) / 2, whole.high - span));
    const Range fitted = span == whole.span() ? whole : Range{low, low + span};
    if (std::abs(fitted.low - m_geometry.x.low) + std::abs(fitted.high - m_geometry.x.high) <= span * 1e-9)
        return;
    m_geometry.x = fitted;
    invalidateLayout();
    emit xRangeChanged(fitted);
}

void ChartCanvas::setSelection(const Selection& selection) {
    setHighlights({selection, m_highlights.hovered, m_highlights.dragged});
}

void ChartCanvas::setHighlights(const PlotHighlights& highlights) {
    m_highlights = highlights;
    viewport()->update();
}

void ChartCanvas::paintTo(QPainter& painter, QPoint topLeft) {
    prepareScene();
    painter.save();
    painter.translate(topLeft);
    painter.setRenderHint(QPainter::Antialiasing);
    drawBackground(&painter, rect());
    scene()->render(&painter, rect(), rect());
    paintOverSeries(painter, m_plot, m_geometry, {});
    painter.restore();
}

void ChartCanvas::drawBackground(QPainter* painter, const QRectF&) {
    paintBehindSeries(*painter, m_plot, m_geometry, rect());
    paintAxes(*painter, m_geometry, m_xTicks, m_yTicks);
}

void ChartCanvas::drawForeground(QPainter* painter, const QRectF&) {
    paintOverSeries(*painter, m_plot, m_geometry, m_highlights);
}

void ChartCanvas::paintEvent(QPaintEvent* event) {
    prepareScene();
    QGraphicsView::paintEvent(event);
}

void ChartCanvas::changeEvent(QEvent* event) {
    QGraphicsView::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) {
        m_chart.reset();
        invalidateLayout();
    }
}

void ChartCanvas::invalidateLayout() {
    m_laidOutFor.reset();
    m_chartIsPlaced = false;
    viewport()->update();
}

void ChartCanvas::prepareScene() {
    const PlotGeometry& geometry = plotGeometry();
    const bool resized = sceneRect() != rect();
    if (resized)
        setSceneRect(rect());
    if (!geometry.area.isValid() || !hasChartSeries(m_plot))
        return;
    if (!m_chart) {
        m_chart = makeSeriesChart(m_plot, geometry);
        scene()->addItem(m_chart.get());
    }
    if (!std::exchange(m_chartIsPlaced, true) || resized)
        placeSeriesChart(*m_chart, geometry, rect());
}

std::vector<Tick> ChartCanvas::yTicks(double height) const {
    constexpr double pixelsPerTick = 30;
    const int most = std::clamp(static_cast<int>(height / pixelsPerTick), 3, 10);
    if (const QStringList& labels = m_plot.yLabels; !labels.isEmpty())
        return slotTicks(m_geometry.y, most + 2, slotAxis(labels));
    // Counts have no fractions.
    const int mostForBars = std::min(most, static_cast<int>(m_geometry.y.span()));
    std::vector<Tick> ticks = m_plot.logScale ? logTicks(m_geometry.y, most)
                                              : linearTicks(m_geometry.y, m_plot.bars.empty() ? most : mostForBars);
    // Rounding the step up can leave a single tick, which gives no scale.
    if (ticks.size() < 2 && m_plot.bars.empty())
        ticks = m_plot.logScale ? logTicks(m_geometry.y, most + 3) : linearTicks(m_geometry.y, most + 3);
    for (Tick& tick : ticks)
        tick.label += m_plot.ySuffix;
    return ticks;
}

std::vector<Tick> ChartCanvas::xTicks(double width) const {
    const auto ticksFor = [this](int most) {
        return m_plot.x.slotCount == 0 ? dateTicks(m_geometry.x, most) : slotTicks(m_geometry.x, most, m_plot.x);
    };
    constexpr int sampleTicks = 12;
    constexpr double spacing = 20;
    return ticksFor(static_cast<int>(width / (widestLabel(ticksFor(sampleTicks)) + spacing)));
}

const PlotGeometry& ChartCanvas::plotGeometry() const {
    if (std::exchange(m_laidOutFor, size()) == size())
        return m_geometry;
    constexpr double narrowestGutter = 52; // so that charts above each other line up
    const QRectF frame = rect();
    const double top = headerHeight(plot());
    const double bottom = legendHeight(m_plot, frame.width()) + QFontMetricsF(axisFont()).height() + 12;
    m_geometry.y = m_geometry.fittedY(m_plot);
    m_yTicks = m_geometry.hasValues(m_plot) ? yTicks(frame.height() - top - bottom) : std::vector<Tick>();
    m_geometry.area = frame.adjusted(std::max(narrowestGutter, widestLabel(m_yTicks) + 16), top, -rightGutter, -bottom);
    m_xTicks = m_geometry.area.isValid() ? xTicks(m_geometry.area.width()) : std::vector<Tick>();
    return m_geometry;
}

} // namespace nightjar
