#pragma once

#include "views/widgets/page.h"

class QComboBox;
class QLabel;

namespace nightjar {

class MarkBadge;
class TableView;

/// One parity report: its verdict, points x ranks, settings and flags.
class ParityPage : public Page {
    Q_OBJECT

public:
    explicit ParityPage(Workspace& workspace, QWidget* parent = nullptr);
    bool filtersBuilds() const override { return false; }

protected:
    void refresh() override;
    void showEvent(QShowEvent* event) override;

private:
    const ParityReport* shownReport() const;
    void showReport();

    QLabel* m_emptyNote;
    QWidget* m_content;
    QComboBox* m_reports;
    MarkBadge* m_badge;
    QLabel* m_verdict;
    TableView* m_points;
    TableView* m_settings;
    TableView* m_flags;
};

} // namespace nightjar
