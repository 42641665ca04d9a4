#pragma once

#include "models/analysis/parameters.h"
#include "views/charts/plot.h"

#include <QWidget>

class QCheckBox;
class QComboBox;

namespace nightjar {

class ChartGrid;

/// Both sides of a comparison over a parameter of the cells, such as bandwidth over message size.
class CurveView : public QWidget {
    Q_OBJECT

public:
    explicit CurveView(Workspace& workspace, QWidget* parent = nullptr);

    /// False if no parameter gives a curve.
    bool setComparison(Comparison comparison);

private:
    void showCurves();

    Comparison m_comparison;
    std::vector<CurveFamily> m_families;
    QComboBox* m_choice;
    QCheckBox* m_log;
    ChartGrid* m_charts;
};

} // namespace nightjar
