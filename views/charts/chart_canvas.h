#pragma once

#include "views/charts/plot_painter.h"

#include <QGraphicsView>

#include <memory>

class QChart;

namespace nightjar {

/// Draws a Plot. It has no gestures: ChartView adds them. It is laid out only when it is looked at, so that
/// charts that are scrolled out of view cost nothing.
class ChartCanvas : public QGraphicsView {
    Q_OBJECT

public:
    explicit ChartCanvas(QWidget* parent = nullptr);
    ~ChartCanvas() override;

    /// Keeps the zoom if the x axis is the same as before.
    void setPlot(Plot plot);
    /// With its values, which are made now if it came without.
    const Plot& plot() const;
    bool lacksValues() const { return m_plot.addValues != nullptr; }
    Range wholeXRange() const { return m_plot.x.range; }
    Range xRange() const { return m_geometry.x; }
    const PlotGeometry& plotGeometry() const;

    /// Moved and cut to lie within the plot. The y axis then fits what is visible.
    void setXRange(Range range);
    void setSelection(const Selection& selection);

    /// Draws as vectors, at the canvas's own size.
    void paintTo(QPainter& painter, QPoint topLeft);

signals:
    void xRangeChanged(nightjar::Range range);

protected:
    const PlotHighlights& highlights() const { return m_highlights; }
    void setHighlights(const PlotHighlights& highlights);

    void drawBackground(QPainter* painter, const QRectF& rect) override;
    void drawForeground(QPainter* painter, const QRectF& rect) override;
    void paintEvent(QPaintEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void invalidateLayout();
    void prepareScene();
    std::vector<Tick> yTicks(double height) const;
    std::vector<Tick> xTicks(double width) const;

    std::unique_ptr<QChart> m_chart;
    bool m_chartIsPlaced = false;
    mutable Plot m_plot;
    mutable PlotGeometry m_geometry;
    mutable std::vector<Tick> m_xTicks;
    mutable std::vector<Tick> m_yTicks;
    mutable std::optional<QSize> m_laidOutFor;
    PlotHighlights m_highlights;
};

} // namespace nightjar
