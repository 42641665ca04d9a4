#pragma once

#include "models/items/marks.h"
#include "models/summary/document.h"

#include <QWidget>

class QAction;
class QLabel;
class QPlainTextEdit;
class QTabWidget;

namespace nightjar {

class DocumentView;
class MarkBadge;
class RunQueue;
class Workspace;

/// Whatever is selected, on whichever page, with Reproduce and Copy summary.
class Inspector : public QWidget {
    Q_OBJECT

public:
    Inspector(Workspace& workspace, RunQueue& runs, QWidget* parent = nullptr);

signals:
    void plotRequested(const QStringList& cells, const QString& metric);
    void announced(const QString& message);

private:
    struct Content;

    Content content() const;
    void refresh();
    void showRawJson();
    void followLink(const QString& scheme, const QString& name);
    void reproduce();
    void copySummary();

    Workspace& m_workspace;
    RunQueue& m_runs;
    QAction* m_reproduce;
    QAction* m_copySummary;
    QLabel* m_title;
    MarkBadge* m_badge;
    QLabel* m_state;
    QLabel* m_runNote;
    QTabWidget* m_tabs;
    DocumentView* m_details;
    QPlainTextEdit* m_raw;
};

} // namespace nightjar
