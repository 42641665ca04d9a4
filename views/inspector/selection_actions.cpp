#include "views/inspector/selection_actions.h"

#include "models/summary/summary.h"
#include "models/workspace/run_queue.h"
#include "models/workspace/workspace.h"
#include "views/inspector/edit_dialogs.h"
#include "views/summary/summary_dialog.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>

namespace nightjar {
namespace {

QAction* namedAction(const QString& text, const QKeySequence& shortcut, QObject* parent) {
    auto* action = new QAction(text, parent);
    action->setObjectName(QString(text).remove('&'));
    action->setShortcut(shortcut);
    return action;
}

} // namespace

SelectionActions::SelectionActions(Workspace& workspace, RunQueue& runs, QWidget* window)
    : QObject(window),
      reproduce(namedAction("&Reproduce", Qt::CTRL | Qt::Key_R, this)),
      showInTrends(namedAction("Show in &Trends", Qt::CTRL | Qt::Key_T, this)),
      copySummary(namedAction("&Copy summary", Qt::CTRL | Qt::SHIFT | Qt::Key_C, this)),
      previewSummary(namedAction("&Summary…", Qt::CTRL | Qt::Key_E, this)),
      split(namedAction("S&plit…", {}, this)),
      exclude(namedAction("E&xclude…", {}, this)),
      listExclusions(namedAction("&Exclusions…", {}, this)),
      undo(namedAction("&Undo", QKeySequence::Undo, this)),
      m_workspace(workspace),
      m_runs(runs),
      m_window(window) {
    connect(reproduce, &QAction::triggered, this, [this] { m_runs.reproduce(m_workspace.selection()); });
    connect(showInTrends, &QAction::triggered, this, &SelectionActions::plotSelection);
    connect(copySummary, &QAction::triggered, this, &SelectionActions::copySelectedSummary);
    connect(previewSummary, &QAction::triggered, this, [this] { preview(selectedSubject()); });
    connect(split, &QAction::triggered, this, [this] { openSplitDialog(m_workspace, m_window); });
    connect(exclude, &QAction::triggered, this, [this] { openExcludeDialog(m_workspace, m_window); });
    connect(listExclusions, &QAction::triggered, this, [this] { openExclusionList(m_workspace, m_window); });
    connect(undo, &QAction::triggered, this, [this] {
        if (const auto& edit = m_workspace.history().annotations.lastEdit)
            emit announced("Undid " + editText(*edit) + '.');
        // Until the reload, nobody knows what a further undo would take back.
        undo->setEnabled(false);
        m_workspace.undo();
    });
    connect(&workspace, &Workspace::selectionChanged, this, &SelectionActions::update);
    update();
}

void SelectionActions::update() {
    const Finding* finding = m_workspace.selectedFinding();
    const Build* build = m_workspace.selectedBuild();
    const Annotations& annotations = m_workspace.history().annotations;
    reproduce->setEnabled(m_runs.prospect(m_workspace.selection()).possible);
    for (QAction* action : {showInTrends, copySummary, previewSummary})
        action->setEnabled(build != nullptr);
    split->setEnabled(finding != nullptr && finding->cells().size() > 1);
    exclude->setEnabled(build != nullptr && build->lane != localLane);
    listExclusions->setEnabled(!annotations.exclusions.empty());
    undo->setEnabled(annotations.lastEdit.has_value());
    // In a menu, an ampersand would mark a mnemonic.
    undo->setText(annotations.lastEdit ? "&Undo " + doc::singleLine(editText(*annotations.lastEdit)).replace('&', "&&")
                                       : "&Undo");
}

Subject SelectionActions::selectedSubject() const {
    if (const Finding* finding = m_workspace.selectedFinding())
        return finding;
    const Build* build = m_workspace.selectedBuild();
    const QString& cell = m_workspace.selection().cell;
    return BuildSubject{build, build->find(cell) != nullptr ? cell : QString()};
}

void SelectionActions::preview(Subject subject) {
    (new SummaryDialog(m_workspace.snapshot(), m_runs.runner().nativeCellsOrNone(), std::move(subject), m_window))
        ->open();
}

void SelectionActions::plotSelection() {
    const Finding* finding = m_workspace.selectedFinding();
    const auto chart = finding != nullptr ? chartOf(*finding) : std::nullopt;
    QStringList cells{m_workspace.selection().cell};
    if (chart) {
        for (const FindingItem& item : finding->items) {
            if (item.metric == finding->items.front().metric)
                cells << item.cell;
        }
    }
    cells.removeAll(QString());
    emit plotRequested(cells, chart ? chart->metric : stepTimeMetric);
}

void SelectionActions::copySelectedSummary() {
    const SummaryContext context{m_workspace.analysis(), m_runs.runner().nativeCellsOrNone()};
    QApplication::clipboard()->setText(
        QString::fromUtf8(renderSummary(context, selectedSubject(), SummaryFormat::Markdown)));
    emit announced("Copied the summary as GitHub Markdown.");
}

} // namespace nightjar
