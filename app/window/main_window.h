#pragma once

#include "app/window/navigator.h"
#include "models/report/inbox.h"
#include "models/workspace/run_queue.h"
#include "models/workspace/store_keeper.h"
#include "models/workspace/workspace.h"

#include <QMainWindow>

class QSplitter;
class QStackedWidget;

namespace nightjar {

class FilterBar;
class Inspector;
class NoticeBar;
class OverviewPage;
class Page;
class SelectionActions;
class SideBar;
class StartPage;

/// Puts the pages, the filter bar and the inspector around one workspace.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    explicit MainWindow(QWidget* parent = nullptr);
    ~MainWindow() override;

    void openDatabase(const QString& path);
    /// The dialogs, the command line and drag and drop all come through here.
    void importPaths(const QStringList& paths);
    void openSample();

    Workspace& workspace() { return m_workspace; }
    RunQueue& runs() { return m_runs; }
    StoreKeeper& keeper() { return m_keeper; }

signals:
    void problemsAppeared(const QString& title, const QString& mostUrgent);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    void addPages();
    QAction* addPage(const QString& name, Page* page);
    void addMenus();
    void addFileMenu();
    void addGoMenu();
    void listRecentDatabases(QMenu& menu);
    void goTo();
    void rememberPlace();
    void addPartialNote();
    void connectImport();
    void showStartOrData();
    void tellOfNewProblems();
    void restoreDefaultLayout();
    void showFailure(const QString& message);
    void announce(const QString& message);
    /// Asks first if that would stop a run or an import.
    bool mayInterruptWork();
    void chooseFilesToImport();
    void chooseFolderToImport();
    void chooseDatabase();
    void exportHistory();
    void exportBounds();
    void chooseTriageFile();
    void chooseBackup();
    void showSources();

    Workspace m_workspace;
    RunQueue m_runs{m_workspace};
    StoreKeeper m_keeper{m_workspace};
    Navigator m_navigator{m_workspace, this};
    ProblemWatch m_problemWatch;
    QVariantMap m_defaultSplitters;
    SelectionActions* m_actions;
    SideBar* m_sideBar;
    FilterBar* m_filterBar;
    NoticeBar* m_notice;
    StartPage* m_startPage;
    QStackedWidget* m_pages;
    OverviewPage* m_overview;
    Inspector* m_inspector;
    QSplitter* m_splitter;
};

} // namespace nightjar
