#pragma once

#include "views/widgets/page.h"

class QLabel;
class QPlainTextEdit;
class QProgressBar;
class QPushButton;
class QSplitter;

namespace nightjar {

class DocumentView;
class RunQueue;
class TableView;
struct RunRecord;

/// Local reproductions: the list, and one run's progress, outcome and log.
class RunsPage : public Page {
    Q_OBJECT

public:
    RunsPage(Workspace& workspace, RunQueue& queue, QWidget* parent = nullptr);
    bool filtersBuilds() const override { return false; }

signals:
    void artifactRequested();

protected:
    void refresh() override;

private:
    /// The queue's row for what is current in the table, or -1.
    int currentRun() const;
    void showRun();
    void showProgress(const RunRecord& record);
    void selectObserved();

    RunQueue& m_queue;
    std::vector<int> m_rows;
    QLabel* m_emptyNote;
    QSplitter* m_content;
    TableView* m_table;
    QLabel* m_stage;
    QProgressBar* m_progress;
    QPushButton* m_cancel;
    QPushButton* m_accept;
    QPushButton* m_open;
    DocumentView* m_outcome;
    QPlainTextEdit* m_log;
};

} // namespace nightjar
