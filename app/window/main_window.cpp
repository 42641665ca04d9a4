#include "app/window/main_window.h"

#include "app/locations.h"
#include "app/window/settings.h"
#include "models/core/wording.h"
#include "models/ingest/importer.h"
#include "models/report/finding_text.h"
#include "views/compare/compare_page.h"
#include "views/inspector/inspector.h"
#include "views/inspector/selection_actions.h"
#include "views/overview/overview_page.h"
#include "views/parity/parity_page.h"
#include "views/profile/profile_actions.h"
#include "views/runs/runs_page.h"
#include "views/sources/columns_dialog.h"
#include "views/start/start_page.h"
#include "views/trends/trends_page.h"
#include "views/verdicts/verdicts_page.h"
#include "views/widgets/controls.h"
#include "views/widgets/filter_bar.h"
#include "views/widgets/notice_bar.h"
#include "views/widgets/side_bar.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QFileInfo>
#include <QLabel>
#include <QMessageBox>
#include <QMimeData>
#include <QSplitter>
#include <QStackedWidget>
#include <QStatusBar>

namespace nightjar {
namespace {

QStringList droppedPaths(const QMimeData& data) {
    QStringList paths;
    for (const QUrl& url : data.urls()) {
        if (url.isLocalFile())
            paths << url.toLocalFile();
    }
    return paths;
}

} // namespace

MainWindow::MainWindow(QWidget* parent)
    : QMainWindow(parent),
      m_actions(new SelectionActions(m_workspace, m_runs, this)),
      m_sideBar(new SideBar),
      m_filterBar(new FilterBar(m_workspace)),
      m_notice(new NoticeBar),
      m_startPage(new StartPage),
      m_pages(new QStackedWidget),
      m_overview(new OverviewPage(m_workspace, *m_actions)),
      m_inspector(new Inspector(m_workspace, m_runs, *m_actions)),
      m_splitter(new QSplitter) {
    m_splitter->addWidget(m_pages);
    m_splitter->addWidget(m_inspector);
    m_splitter->setStretchFactor(0, 1);
    m_splitter->setCollapsible(0, false);
    m_splitter->setObjectName("Inspector splitter");
    constexpr int inspectorCharacters = 56;
    m_splitter->setSizes({1, fontMetrics().averageCharWidth() * inspectorCharacters});
    setCentralWidget(new QWidget);
    auto* column = new QVBoxLayout(centralWidget());
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(m_filterBar);
    column->addWidget(m_notice);
    column->addWidget(m_startPage, 1);
    column->addWidget(m_splitter, 1);
    addToolBar(Qt::LeftToolBarArea, m_sideBar);
    statusBar()->setSizeGripEnabled(false);
    addPartialNote();
    setAcceptDrops(true);

    addPages();
    addMenus();
    connectImport();
    connect(&m_workspace, &Workspace::historyChanged, this, &MainWindow::showStartOrData);
    connect(&m_workspace, &Workspace::historyChanged, this, &MainWindow::tellOfNewProblems);
    connect(&m_workspace, &Workspace::loadFailed, this, [this](const QString& message) {
        showFailure(message);
        showStartOrData();
        m_startPage->setState(StartPage::State::Unreadable);
    });
    connect(&m_runs, &RunQueue::added, this, &MainWindow::showStartOrData);
    connect(m_startPage, &StartPage::importFilesRequested, this, &MainWindow::chooseFilesToImport);
    connect(m_startPage, &StartPage::importFolderRequested, this, &MainWindow::chooseFolderToImport);
    connect(m_startPage, &StartPage::sourceRequested, this, &MainWindow::showSources);
    connect(m_startPage, &StartPage::sampleRequested, this, &MainWindow::openSample);
    connect(m_actions, &SelectionActions::announced, this, &MainWindow::announce);
    connect(&m_workspace, &Workspace::editFailed, this, &MainWindow::showFailure);

    m_defaultSplitters = splitterStates(*this);
    restoreDefaultLayout();
    const settings::WindowLayout layout = settings::windowLayout();
    restoreGeometry(layout.geometry);
    restoreSplitters(*this, layout.splitters);
}

MainWindow::~MainWindow() {
    // The pages refer to the workspace, which would be destroyed before them.
    delete takeCentralWidget();
}

void MainWindow::addPages() {
    addPage("Overview", m_overview);
    auto* trends = new TrendsPage(m_workspace);
    QAction* showTrends = addPage("Trends", trends);
    addPage("Verdicts", new VerdictsPage(m_workspace));
    addPage("Compare", new ComparePage(m_workspace, *m_actions));
    QAction* showParity = addPage("Numerics", new ParityPage(m_workspace, *m_actions));
    auto* runs = new RunsPage(m_workspace, m_runs);
    QAction* showRuns = addPage("Runs", runs);

    connect(runs, &RunsPage::artifactRequested, showParity, &QAction::trigger);
    connect(runs, &RunsPage::bisectionRequested, m_actions->bisect, &QAction::trigger);
    connect(runs, &RunsPage::commandRequested, m_actions->bisectWithOptions, &QAction::trigger);
    connect(runs, &RunsPage::summaryRequested, m_actions->previewSummary, &QAction::trigger);
    connect(&m_runs, &RunQueue::added, showRuns, &QAction::trigger);
    connect(m_actions, &SelectionActions::artifactRequested, showParity, &QAction::trigger);
    connect(m_actions, &SelectionActions::plotRequested, this,
            [=, this](const QStringList& cells, const QString& metric) {
                m_navigator.beginJump();
                m_workspace.revealSelection();
                trends->showMetric(cells, metric);
                showTrends->trigger();
            });
    connect(&m_workspace, &Workspace::historyChanged, this, [=, this, wasEmpty = true]() mutable {
        const History& history = m_workspace.history();
        if (std::exchange(wasEmpty, history.isEmpty()) && history.builds.empty() && !history.isEmpty())
            showParity->trigger();
    });
}

QAction* MainWindow::addPage(const QString& name, Page* page) {
    m_pages->addWidget(page);
    QAction* action = m_sideBar->addPage(name);
    connect(action, &QAction::triggered, this, [this, page] {
        m_pages->setCurrentWidget(page);
        m_filterBar->setFiltersBuilds(page->filtersBuilds());
        page->setFocus();
    });
    m_navigator.addPage(page, action);
    connect(page, &Page::announced, this, &MainWindow::announce);
    connect(page, &Page::failed, this, &MainWindow::showFailure);
    return action;
}

void MainWindow::addPartialNote() {
    QLabel* note = plainLabel("Only the newest nights are shown. Reading the older ones…");
    note->setObjectName("Partial history");
    statusBar()->addPermanentWidget(note);
    note->hide();
    connect(&m_workspace, &Workspace::historyChanged, note,
            [this, note] { note->setVisible(m_workspace.history().isPartial); });
}

void MainWindow::connectImport() {
    connect(m_notice, &NoticeBar::cancelRequested, &m_keeper.task(), &ImportTask::cancel);
    connect(&m_keeper.task(), &ImportTask::progressed, this,
            [this](const QString& stage, int done) { m_notice->showProgress(stage, done, ImportTask::progressSteps); });
    connect(&m_keeper, &StoreKeeper::reported, this, [this](const StoreJob::Result& result) {
        const ImportReport& report = result.report;
        // No tick for an import that worked: it would read as a night that passed.
        const Mark mark = !result.error.isEmpty() || !report.rejected.empty() ? Mark::Fail
                          : report.cancelled                                  ? Mark::Skip
                                                                              : Mark::None;
        m_notice->showMessage(mark, result.text(), report.remarks());
    });
    connect(&m_keeper, &StoreKeeper::columnsWanted, this,
            [this](const UnassignedTable& table, const QStringList& paths) {
                auto* dialog = new ColumnsDialog(table, this);
                connect(dialog, &QDialog::accepted, this,
                        [=, this] { m_keeper.assignColumns(table, dialog->columns(), paths); });
                dialog->open();
            });
}

void MainWindow::openDatabase(const QString& path) {
    m_inspector->commitEdits();
    rememberPlace();
    m_notice->hide();
    setWindowTitle((path == sampleDatabasePath() ? "Sample" : QFileInfo(path).fileName()) + " – Nightjar");
    m_overview->setSeen(settings::seenFindingsIn(path));
    m_problemWatch = {};
    m_navigator.open(path, settings::placeIn(path));
    m_keeper.restart();
}

void MainWindow::rememberPlace() {
    if (m_workspace.history().isEmpty())
        return;
    settings::setPlaceIn(m_workspace.databasePath(), m_navigator.place());
    if (const auto seen = m_overview->seen())
        settings::setSeenFindingsIn(m_workspace.databasePath(), *seen);
}

void MainWindow::importPaths(const QStringList& paths) {
    if (!paths.isEmpty() && !openIfProfiles(paths, this))
        m_keeper.importPaths(paths);
}

void MainWindow::openSample() {
    if (!mayInterruptWork())
        return;
    openDatabase(sampleDatabasePath());
    importPaths(samplePaths());
}

void MainWindow::showStartOrData() {
    const bool hasData = !m_workspace.history().isEmpty() || m_runs.count() > 0;
    m_startPage->setVisible(!hasData);
    m_startPage->setState(m_workspace.isLoading() ? StartPage::State::Loading : StartPage::State::Empty);
    const bool appears = hasData && m_splitter->isHidden();
    for (QWidget* widget : std::initializer_list<QWidget*>{m_filterBar, m_splitter, m_sideBar})
        widget->setVisible(hasData);
    if (appears)
        m_pages->currentWidget()->setFocus();
}

void MainWindow::tellOfNewProblems() {
    const Analysis& analysis = m_workspace.analysis();
    if (const auto fresh = m_problemWatch.newIn(analysis); !fresh.empty())
        emit problemsAppeared(counted(std::ssize(fresh), "new problem") + " in " + fresh.front()->lane.name,
                              headlineOf(analysis, *fresh.front()));
}

void MainWindow::restoreDefaultLayout() {
    resize(1280, 720);
    restoreSplitters(*this, m_defaultSplitters);
}

void MainWindow::showFailure(const QString& message) {
    m_notice->showMessage(Mark::Fail, message);
}

void MainWindow::announce(const QString& message) {
    constexpr int shownForMs = 8000;
    statusBar()->showMessage(message, shownForMs);
}

bool MainWindow::mayInterruptWork() {
    if (!m_runs.isBusy() && !m_keeper.task().hasUsersWork())
        return true;
    const QString work = m_runs.isBusy() ? "A run" : "An import";
    return QMessageBox::question(this, "Nightjar", work + " is still going. Stop it?") == QMessageBox::Yes;
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedPaths(*event->mimeData()).isEmpty()) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    // Never a move, after which the file manager would delete the files.
    event->setDropAction(Qt::CopyAction);
    event->accept();
    importPaths(droppedPaths(*event->mimeData()));
}

void MainWindow::closeEvent(QCloseEvent* event) {
    m_inspector->commitEdits();
    event->setAccepted(mayInterruptWork());
    settings::setWindowLayout({saveGeometry(), splitterStates(*this)});
    rememberPlace();
}

} // namespace nightjar
