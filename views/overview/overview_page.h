#pragma once

#include "views/widgets/page.h"

class QBoxLayout;
class QLabel;

namespace nightjar {

class ChartGrid;
class InboxView;
class SelectionActions;

/// Each lane's newest build, the findings of all lanes, and the charts of the selected one.
class OverviewPage : public Page {
    Q_OBJECT

public:
    OverviewPage(Workspace& workspace, SelectionActions& actions, QWidget* parent = nullptr);
    bool filtersBuilds() const override { return false; }

    /// By noveltyKey(). Without any, as for a database that is opened for the first time, nothing that is there is new.
    void setSeen(std::optional<QSet<QString>> keys);
    /// What will not be new the next time.
    std::optional<QSet<QString>> seen() const;

protected:
    void refresh() override;
    void showSelection() override;

private:
    void addTriageKeys();
    void showHealth();
    void showFindings();
    void showCharts();
    bool isAdmitted(const Finding& finding) const;

    SelectionActions& m_actions;
    QBoxLayout* m_health;
    QLabel* m_note;
    InboxView* m_inbox;
    ChartGrid* m_charts;
    std::optional<QSet<QString>> m_seen;
    QSet<QString> m_listed; ///< since the database was opened
    std::optional<QString> m_chartedId;
};

} // namespace nightjar
