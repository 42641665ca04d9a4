#pragma once

#include "views/widgets/page.h"

class QComboBox;
class QDateTimeEdit;
class QLabel;
class QStackedWidget;

namespace nightjar {

class CheckView;
class DocumentTreeView;
class MarkBadge;
class SelectionActions;
class SweepView;

/// One artifact at a time: its verdict, and under it the view for its kind.
class ParityPage : public Page {
    Q_OBJECT

public:
    ParityPage(Workspace& workspace, SelectionActions& actions, QWidget* parent = nullptr);
    bool filtersBuilds() const override { return false; }

protected:
    void refresh() override;
    void showSelection() override;

private:
    void storeDate();

    QLabel* m_emptyNote;
    QWidget* m_chooser;
    QWidget* m_content;
    QComboBox* m_artifacts;
    QLabel* m_dateOrigin;
    QDateTimeEdit* m_date;
    MarkBadge* m_badge;
    QLabel* m_verdict;
    QLabel* m_warnings;
    QStackedWidget* m_views;
    SweepView* m_sweep;
    CheckView* m_check;
    DocumentTreeView* m_tree;
    DateEdit m_shownDate; ///< of the artifact that the editor shows, which may no longer be the selected one
};

} // namespace nightjar
