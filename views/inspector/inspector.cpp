#include "views/inspector/inspector.h"

#include "models/domain/error.h"
#include "models/items/parity_tables.h"
#include "models/store/documents.h"
#include "models/summary/details.h"
#include "models/summary/markdown.h"
#include "models/summary/result_summary.h"
#include "models/workspace/run_queue.h"
#include "models/workspace/workspace.h"
#include "views/widgets/action_button.h"
#include "views/widgets/document_view.h"
#include "views/widgets/labels.h"

#include <QAction>
#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QFontDatabase>
#include <QPlainTextEdit>
#include <QTabWidget>

namespace nightjar {

struct Inspector::Content {
    QString title;
    Mark mark = Mark::None;
    QString state{};
    doc::Document details{};
    QString runNote{};
    bool canReproduce = false;
};

Inspector::Inspector(Workspace& workspace, RunQueue& runs, QWidget* parent)
    : QWidget(parent),
      m_workspace(workspace),
      m_runs(runs),
      m_reproduce(new QAction("&Reproduce", this)),
      m_copySummary(new QAction("&Copy summary", this)),
      m_title(wrappedLabel({}, LabelStyle::Heading)),
      m_badge(new MarkBadge),
      m_state(wrappedLabel()),
      m_runNote(wrappedLabel({}, LabelStyle::Muted)),
      m_tabs(new QTabWidget),
      m_details(new DocumentView("Details")),
      m_raw(new QPlainTextEdit) {
    m_reproduce->setShortcut(Qt::CTRL | Qt::Key_R);
    m_copySummary->setShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_C);
    addActions({m_reproduce, m_copySummary});
    m_title->setObjectName("Inspector title");
    m_state->setObjectName("Inspector state");
    m_runNote->setObjectName("Run note");
    m_details->setFrameShape(QFrame::NoFrame);
    m_raw->setObjectName("Raw JSON");
    m_raw->setAccessibleName("Raw JSON");
    m_raw->setFrameShape(QFrame::NoFrame);
    m_raw->setReadOnly(true);
    m_raw->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_raw->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_tabs->setObjectName("Inspector tabs");
    m_tabs->addTab(m_details, "Details");
    m_tabs->addTab(m_raw, "Raw JSON");

    auto* state = new QHBoxLayout;
    state->addWidget(m_badge, 0, Qt::AlignTop);
    state->addWidget(m_state, 1);
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(actionButton(m_reproduce));
    buttons->addWidget(actionButton(m_copySummary));
    auto* column = new QVBoxLayout(this);
    column->addWidget(m_title);
    column->addLayout(state);
    column->addLayout(buttons);
    column->addWidget(m_runNote);
    column->addWidget(m_tabs, 1);

    connect(&workspace, &Workspace::selectionChanged, this, &Inspector::refresh);
    connect(m_tabs, &QTabWidget::currentChanged, this, &Inspector::showRawJson);
    connect(m_details, &DocumentView::linkFollowed, this, &Inspector::followLink);
    connect(m_reproduce, &QAction::triggered, this, &Inspector::reproduce);
    connect(m_copySummary, &QAction::triggered, this, &Inspector::copySummary);
    refresh();
}

Inspector::Content Inspector::content() const {
    if (const ParityReport* report = m_workspace.selectedParityReport()) {
        const ParityVerdict verdict = judgeParity(*report).verdict;
        return {"Parity report", markOf(verdict), nameOf(verdict) + " on " + parityLabel(*report),
                parityDetails(*report)};
    }
    const Build* build = m_workspace.selectedBuild();
    if (build == nullptr)
        return {"Nothing selected", Mark::None, "Click a point in a chart or a square in the grid."};

    const QString& cell = m_workspace.selection().cell;
    if (cell.isEmpty()) {
        return {"Build " + build->label(), markOf(build->status()), nameOf(build->status()), buildDetails(*build),
                build->status() == BuildStatus::Broken ? "An outage has nothing to reproduce."
                                                       : "Select one of its cells to reproduce it."};
    }
    const Result* result = build->find(cell);
    const QString obstacle = m_runs.obstacle(*build, cell);
    return {.title = m_workspace.shortName(cell),
            .mark = result != nullptr ? markOf(result->verdict) : Mark::None,
            .state = (result != nullptr ? nameOf(result->verdict) + " on " : "not in ") + build->label(),
            .details = cellDetails(m_workspace.history(), *build, cell),
            .runNote = obstacle.isEmpty() ? whatARunCanShow(symptomOf(*build, cell)) : obstacle,
            .canReproduce = obstacle.isEmpty()};
}

void Inspector::refresh() {
    const Content shown = content();
    // A long name has no spaces to wrap at.
    m_title->setText(QString(shown.title).replace("::", "::\u200B"));
    m_badge->setMark(shown.mark);
    m_state->setText(shown.state);
    m_details->setContent(shown.details);
    m_runNote->setText(shown.runNote);
    m_runNote->setVisible(!shown.runNote.isEmpty());
    m_reproduce->setEnabled(shown.canReproduce);
    m_copySummary->setEnabled(m_workspace.selectedBuild() != nullptr);
    showRawJson();
}

void Inspector::showRawJson() {
    if (m_tabs->currentWidget() != m_raw)
        return;
    const Selection& selection = m_workspace.selection();
    const Build* build = m_workspace.selectedBuild();
    const Result* result = build != nullptr ? build->find(selection.cell) : nullptr;
    const qint64 document = build != nullptr ? build->id : selection.parityReportId;
    const auto row = result != nullptr ? std::optional(result->position) : std::nullopt;
    try {
        m_raw->setPlainText(document == 0 ? QString() : indentedDocument(m_workspace.databasePath(), document, row));
    } catch (const Error& error) {
        m_raw->setPlainText(error.message());
    }
}

void Inspector::followLink(const QString& scheme, const QString& name) {
    if (scheme == metricLinkScheme)
        emit plotRequested({m_workspace.selection().cell}, name);
    else if (scheme == cellLinkScheme)
        m_workspace.select({m_workspace.selection().buildId, name});
}

void Inspector::reproduce() {
    m_runs.reproduce(*m_workspace.selectedBuild(), m_workspace.selection().cell);
}

void Inspector::copySummary() {
    const SummaryContext context{m_workspace.history(), m_runs.runner().nativeCellsOrNone()};
    const Build& build = *m_workspace.selectedBuild();
    const QString& cell = m_workspace.selection().cell;
    const bool ofCell = build.find(cell) != nullptr;
    QApplication::clipboard()->setText(
        toMarkdown(ofCell ? summariseCell(context, build, cell) : summariseBuild(context, build)));
    emit announced("Copied the summary of " + (ofCell ? cell : build.label()) + " as Markdown.");
}

} // namespace nightjar
