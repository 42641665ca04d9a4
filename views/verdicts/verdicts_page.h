#pragma once

#include "models/workspace/verdict_grid_model.h"
#include "views/widgets/page.h"

class QCheckBox;
class QComboBox;
class QLabel;

namespace nightjar {

class AxisChooser;

class ChartGrid;
class VerdictGrid;

/// The cells x builds grid, over verdict counts and the pass rate.
class VerdictsPage : public Page {
    Q_OBJECT

public:
    explicit VerdictsPage(Workspace& workspace, QWidget* parent = nullptr);

protected:
    void refresh() override;
    void showSelection() override;

private:
    VerdictGridModel* m_model;
    QCheckBox* m_failingOnly;
    QComboBox* m_order;
    AxisChooser* m_grouping;
    VerdictGrid* m_grid;
    QLabel* m_emptyNote;
    ChartGrid* m_charts;
};

} // namespace nightjar
