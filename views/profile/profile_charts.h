#pragma once

#include "models/analysis/profiles/profile_diff.h"

#include <QWidget>

namespace nightjar {

QColor colourOfPart(StepPart part);

/// From the old step time to the new: a bar for each of the first causes, and one for all else.
class Waterfall : public QWidget {
public:
    Waterfall();
    void setDiff(const ProfileDiff& diff);

protected:
    void paintEvent(QPaintEvent* event) override;
    bool event(QEvent* event) override;

private:
    struct Bar {
        QString title;
        QString figure;
        double fromMs = 0;
        double toMs = 0;
        bool isCause = false;
        QString toolTip{};
    };
    int rowHeight() const { return fontMetrics().height() + 8; }

    std::vector<Bar> m_bars;
};

/// A typical step of each side, on one axis. The wheel zooms, dragging pans, and a double click shows all again.
class StepTimelines : public QWidget {
public:
    StepTimelines();
    void setSides(const std::vector<std::pair<QString, std::shared_ptr<const Trace>>>& sides);
    /// Dims the bars of all other operators and kernels. Null dims none.
    void stress(const ProfileNode* node);

protected:
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    bool event(QEvent* event) override;

private:
    struct Side {
        QString title;
        std::shared_ptr<const Trace> trace;
        int firstRow = 0;
    };
    QRectF plotArea() const;
    double rowHeight() const;
    QRectF placeOf(const Side& side, const TimelineBar& bar) const;
    void paintAxis(QPainter& painter) const;
    void showRange(double startMs, double lengthMs);

    std::vector<Side> m_sides;
    int m_rows = 0;
    double m_wholeMs = 1;
    double m_startMs = 0;
    double m_lengthMs = 1;
    double m_draggedFrom = 0;
    QSet<QString> m_stressedKernels;
    QSet<QString> m_stressedOperators;
};

} // namespace nightjar
