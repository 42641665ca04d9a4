#pragma once

#include "views/charts/plot.h"

#include <QScrollArea>
#include <QTimer>

class QGridLayout;

namespace nightjar {

class ChartView;

/// One chart that fills the space, or small multiples that zoom and pan together.
class ChartGrid : public QScrollArea {
    Q_OBJECT

public:
    explicit ChartGrid(const QString& name, QWidget* parent = nullptr);

    void setPlots(std::vector<Plot> plots);
    void setSelection(const Selection& selection);
    void resetZoom();

    /// All the charts as they are laid out, scrolled out of view or not.
    QByteArray toPng();
    QByteArray toSvg();

signals:
    void picked(const nightjar::Selection& selection);
    void zoomedChanged(bool zoomed);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;

private:
    ChartView* makeChart();
    int leastChartHeight() const { return fontMetrics().height() * 12; }
    int rowsInView() const { return std::max(1, height() / leastChartHeight()); }
    int columnsThatFit() const { return std::max(1, width() / (fontMetrics().averageCharWidth() * 60)); }
    void arrange();
    void paintCharts(QPainter& painter);

    QGridLayout* m_layout;
    std::vector<ChartView*> m_charts;
    int m_columns = 0;
    QTimer m_filler; ///< gives the charts that are out of view their values, one at a time
};

} // namespace nightjar
