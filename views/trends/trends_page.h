#pragma once

#include "views/trends/trend_plots.h"
#include "views/widgets/page.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QPushButton;

namespace nightjar {

class AxisChooser;
class CellChooser;
class ChartGrid;
class DirectionButton;

/// Any metric of any cells, over builds, time or versions.
class TrendsPage : public Page {
    Q_OBJECT
    Q_PROPERTY(QString metric MEMBER m_metric WRITE setMetric)

public:
    explicit TrendsPage(Workspace& workspace, QWidget* parent = nullptr);

    void showMetric(const QStringList& cells, const QString& metric);
    /// The format follows the extension: png, svg or csv.
    void saveAs(const QString& path);

protected:
    void refresh() override;
    void showSelection() override;

private:
    QLayout* makeControls();
    void setMetric(const QString& metric);
    void listMetrics();
    void listCells();
    TrendOptions options() const;
    QString hint(int chosenCells, int plottedCells) const;
    void askAndSave(const QString& extension);

    QString m_metric;
    QComboBox* m_metrics;
    CellChooser* m_cells;
    AxisChooser* m_axis;
    QComboBox* m_arrangement;
    QCheckBox* m_percent;
    QCheckBox* m_log;
    DirectionButton* m_direction;
    QPushButton* m_resetZoom;
    QPushButton* m_save;
    ChartGrid* m_charts;
    QLabel* m_hint;
};

} // namespace nightjar
