#pragma once

#include "models/analysis/comparison.h"
#include "views/widgets/page.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QPushButton;
class QTabWidget;

namespace nightjar {

class CurveView;
class SelectionActions;
class SideListModel;
class TableView;

/// Two builds or two versions, of any lanes, cell by cell.
class ComparePage : public Page {
    Q_OBJECT
    Q_PROPERTY(QStringList sides MEMBER m_chosenSides WRITE setSides)

public:
    ComparePage(Workspace& workspace, SelectionActions& actions, QWidget* parent = nullptr);
    bool filtersBuilds() const override { return false; }

protected:
    void refresh() override;

private:
    void setSides(const QStringList& selectors);
    void chooseSides();
    void showComparison();
    void showLegend();
    void showTables(Comparison comparison);
    const MetricComparison* currentRow() const;

    AnalysisPtr m_listed; ///< what the choosers were filled from, and what the comparison points into
    std::optional<Comparison> m_comparison;
    std::vector<MetricComparison> m_rows;
    QStringList m_chosenSides; ///< selectors; none until the user chooses, so that the defaults follow new nights
    SideListModel* m_sides;
    QComboBox* m_before;
    QComboBox* m_after;
    QCheckBox* m_hideSame;
    QPushButton* m_summary;
    QLabel* m_tally;
    QTabWidget* m_tabs;
    TableView* m_metrics;
    TableView* m_verdicts;
    TableView* m_scaling;
    CurveView* m_curves;
    QLabel* m_legend;
};

} // namespace nightjar
