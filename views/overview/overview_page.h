#pragma once

#include "views/widgets/page.h"

class QBoxLayout;
class QScrollArea;

namespace nightjar {

class FindingCard;
class RunQueue;
class SelectionActions;

/// Each lane's newest night, then the findings of all lanes, most urgent first.
class OverviewPage : public Page {
    Q_OBJECT

public:
    OverviewPage(Workspace& workspace, RunQueue& runs, SelectionActions& actions, QWidget* parent = nullptr);
    bool filtersBuilds() const override { return false; }

protected:
    void refresh() override;
    void showSelection() override;

private:
    void selectCard(int step);
    void addHealth(QBoxLayout& column);
    void addFindings(QBoxLayout& column);
    bool isAdmitted(const Finding& finding) const;
    FindingCard* makeCard(const Finding& finding);

    RunQueue& m_runs;
    SelectionActions& m_actions;
    QScrollArea* m_scroll;
    std::vector<FindingCard*> m_cards;
    QString m_selectedId;
    int m_batches = 1; ///< of cards shown
};

} // namespace nightjar
