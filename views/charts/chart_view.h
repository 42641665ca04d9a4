#pragma once

#include "views/charts/chart_canvas.h"

namespace nightjar {

/// A chart with gestures. Hover describes, click selects, drag zooms, Ctrl-drag or middle-drag pans, the wheel zooms at
/// the cursor, and double-click resets. Keys: arrows select, + and - zoom, 0 resets.
class ChartView : public ChartCanvas {
    Q_OBJECT

public:
    explicit ChartView(QWidget* parent = nullptr);

    /// Inside something that scrolls, the plain wheel is left to it, and Ctrl+wheel zooms.
    void setWheelNeedsCtrl(bool needsCtrl) { m_wheelNeedsCtrl = needsCtrl; }
    void resetZoom();

signals:
    void picked(const nightjar::Selection& selection);

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Drag {
        QPointF start;
        Range rangeAtStart;
        bool pans = false;
    };

    void hover(QPointF position, QPoint globalPosition);
    QString describeBackground(QPointF position) const;
    void zoomAround(double x, double factor);
    void pick(PointRef point);
    void moveSelection(int seriesStep, int pointStep);

    std::optional<Drag> m_drag;
    bool m_wheelNeedsCtrl = false;
};

} // namespace nightjar
