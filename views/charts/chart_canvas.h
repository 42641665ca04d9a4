#pragma once

#include "views/charts/axis_ticks.h"
#include "views/charts/plot_painter.h"

#include <QGraphicsView>

class QCategoryAxis;
class QChart;

namespace nightjar {

/// Draws a Plot. It has no gestures: ChartView adds them.
class ChartCanvas : public QGraphicsView {
    Q_OBJECT

public:
    explicit ChartCanvas(QWidget* parent = nullptr);

    /// Keeps the zoom if the x axis is the same as before.
    void setPlot(Plot plot);
    const Plot& plot() const { return m_plot; }
    const PlotGeometry& plotGeometry() const { return m_geometry; }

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
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void rebuild();
    void layOut();
    std::vector<Tick> yTicks(double height) const;
    std::vector<Tick> xTicks(double width) const;

    QChart* m_chart;
    QCategoryAxis* m_xAxis;
    QCategoryAxis* m_yAxis;
    Plot m_plot;
    PlotGeometry m_geometry;
    PlotHighlights m_highlights;
};

} // namespace nightjar
