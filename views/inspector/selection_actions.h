#pragma once

#include "models/report/subject.h"
#include "models/workspace/workspace.h"

#include <QObject>

class QAction;

namespace nightjar {

class RunQueue;
class Workspace;

/// What can be done with the selection. The menus, the inspector and the Overview all trigger these.
class SelectionActions : public QObject {
    Q_OBJECT

public:
    /// Dialogs open over `window`.
    SelectionActions(Workspace& workspace, RunQueue& runs, QWidget* window);

    QAction* const reproduce;
    QAction* const reproduceOnStacks;
    QAction* const quickLook;
    QAction* const repeat;
    QAction* const abRun;
    QAction* const runOriginal;
    QAction* const reproduceFailing;
    QAction* const bisect;
    QAction* const bisectWithOptions;
    QAction* const bisectRange;
    QAction* const bisectPackage;
    QAction* const showInTrends;
    QAction* const copySummary;
    QAction* const previewSummary;
    QAction* const triage;
    QAction* const split;
    QAction* const join;
    QAction* const exclude;
    QAction* const listExclusions;
    QAction* const undo;
    const QList<QAction*> artifactRuns;
    const QList<QAction*> profiles;

    void preview(Subject subject);
    /// Whether the selected finding's cause is to be sought in a package, and not in the commits.
    bool leadsToVersions() const;

signals:
    void plotRequested(const QStringList& cells, const QString& metric);
    void artifactRequested();
    void announced(const QString& message);

    // Between the Overview's rows and the inspector, which holds what is being typed and so makes every triage edit.
    void findingsMarked(const QStringList& ids);
    void stateChosen(nightjar::TriageState state);
    void noteRequested();
    void ownerRequested();
    void triageLeft();

private:
    void update();
    Subject selectedSubject() const;
    void connectRuns();
    enum class CommitRun { Compare, Bisect, BisectWithOptions };
    /// Of the selected finding. It asks first if it must.
    void runCommits(CommitRun kind);
    /// Those of the selected build that fail and that the runner has.
    std::vector<Selection> failingCells() const;
    const Finding* problemOfSelectedCell() const;
    void plotSelection();
    void copySelectedSummary();

    Workspace& m_workspace;
    RunQueue& m_runs;
    QWidget* m_window;
};

} // namespace nightjar
