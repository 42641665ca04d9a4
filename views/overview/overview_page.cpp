#include "views/overview/overview_page.h"

#include "models/core/wording.h"
#include "models/report/finding_text.h"
#include "models/report/short_text.h"
#include "models/report/standing_text.h"
#include "views/charts/chart_grid.h"
#include "views/inspector/selection_actions.h"
#include "views/overview/inbox_view.h"
#include "views/trends/trend_plots.h"
#include "views/widgets/controls.h"

#include <QAction>
#include <QBoxLayout>
#include <QSplitter>
#include <QToolButton>

namespace nightjar {
namespace {

Mark markOfHealth(const LaneHealth& health, bool isPending) {
    const BuildStatus status = health.newest->status();
    if (status == BuildStatus::Failing || status == BuildStatus::Broken)
        return markOf(status);
    // Passing verdicts alone earn no tick.
    if (isPending)
        return Mark::None;
    return health.worstOpen ? markOf(*health.worstOpen) : health.passes ? markOf(status) : Mark::Unclear;
}

} // namespace

OverviewPage::OverviewPage(Workspace& workspace, SelectionActions& actions, QWidget* parent)
    : Page(workspace, parent),
      m_actions(actions),
      m_health(new QVBoxLayout),
      m_note(wrappedLabel()),
      m_inbox(new InboxView),
      m_charts(new ChartGrid("Finding charts")) {
    m_note->setObjectName("Findings note");
    m_health->setSpacing(2);
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setObjectName("Overview splitter");
    splitter->addWidget(m_inbox);
    splitter->addWidget(m_charts);
    splitter->setCollapsible(0, false);
    splitter->setStretchFactor(0, 3);
    splitter->setStretchFactor(1, 2);
    splitter->setSizes({fontMetrics().height() * 24, fontMetrics().height() * 15});
    auto* column = new QVBoxLayout(this);
    column->addLayout(m_health);
    column->addWidget(m_note);
    column->addWidget(splitter, 1);
    setFocusProxy(m_inbox);
    addTriageKeys();

    connect(m_inbox, &InboxView::chosen, this, [this] {
        if (const Finding* finding = m_inbox->currentFinding()) {
            if (m_seen)
                *m_seen << noveltyKey(*finding);
            this->workspace().select(selectionOf(*finding));
        }
        emit m_actions.findingsMarked(m_inbox->selectedIds());
    });
    connect(m_inbox, &QTreeWidget::itemActivated, this, [this](QTreeWidgetItem* item) {
        if (item->parent() == nullptr)
            item->setExpanded(!item->isExpanded());
        else if (this->workspace().selectedArtifact() != nullptr)
            emit m_actions.artifactRequested();
        else
            m_actions.showInTrends->trigger();
    });
    connect(m_charts, &ChartGrid::picked, &workspace, &Workspace::select);
}

void OverviewPage::addTriageKeys() {
    const auto add = [this](const QString& text, Qt::Key key, const std::function<void()>& work) {
        QAction* action = m_inbox->addAction(text, key, this, work);
        action->setObjectName(text);
        action->setShortcutContext(Qt::WidgetShortcut);
        action->setShortcutVisibleInContextMenu(true);
    };
    for (const auto& [state, key] : {std::pair{TriageState::Acknowledged, Qt::Key_A},
                                     {TriageState::Expected, Qt::Key_E},
                                     {TriageState::Fixed, Qt::Key_F},
                                     {TriageState::Open, Qt::Key_O}}) {
        add("Mark as " + capitalised(nameOf(state)), key, [this, chosen = state] {
            // The rows are about to move to another section, and the work goes on here.
            const Finding* next = m_inbox->findingBelowSelection();
            emit m_actions.stateChosen(chosen);
            if (next != nullptr)
                workspace().select(selectionOf(*next));
        });
    }
    add("Write a Note", Qt::Key_N, [this] { emit m_actions.noteRequested(); });
    add("Set the Owner", Qt::Key_W, [this] { emit m_actions.ownerRequested(); });
    m_inbox->addActions({m_actions.showInTrends, m_actions.reproduce, m_actions.previewSummary});
    m_inbox->setContextMenuPolicy(Qt::ActionsContextMenu);
    connect(&m_actions, &SelectionActions::triageLeft, this, [this] {
        if (isVisible())
            m_inbox->setFocus();
    });
}

void OverviewPage::setSeen(std::optional<QSet<QString>> keys) {
    m_seen = std::move(keys);
    m_listed.clear();
}

std::optional<QSet<QString>> OverviewPage::seen() const {
    return m_seen ? std::optional(*m_seen + m_listed) : std::nullopt;
}

void OverviewPage::refresh() {
    showHealth();
    showFindings();
    m_chartedId.reset();
}

void OverviewPage::showSelection() {
    m_inbox->showCurrent(workspace().findingInFocus());
    emit m_actions.findingsMarked(m_inbox->selectedIds());
    showCharts();
    m_charts->setSelection(workspace().selection());
}

void OverviewPage::showHealth() {
    // Deleted later, since this may run from inside a click on one of its buttons.
    while (const std::unique_ptr<QLayoutItem> old{m_health->takeAt(0)}) {
        QWidget* line = old->widget();
        line->setParent(nullptr);
        line->hide();
        line->deleteLater();
    }
    for (const LaneHealth& health : laneHealth(workspace().analysis(), now())) {
        QLabel* headline = wrappedLabel(health.headline, LabelStyle::Heading);
        headline->setObjectName("Health of " + health.newest->lane);
        headline->setToolTip(plainToolTip(health.detail));
        auto* inspect = new QToolButton;
        inspect->setText("Inspect");
        inspect->setAutoRaise(true);
        inspect->setAccessibleName("Inspect " + health.newest->label());
        connect(inspect, &QToolButton::clicked, this, [this, id = health.newest->id] { workspace().select({id}); });

        auto* line = new QWidget;
        auto* grid = new QGridLayout(line);
        grid->setContentsMargins({});
        grid->setVerticalSpacing(0);
        grid->setColumnStretch(1, 1);
        grid->addWidget(new MarkBadge(markOfHealth(health, workspace().analysis().isPending)), 0, 0);
        grid->addWidget(headline, 0, 1);
        grid->addWidget(inspect, 0, 2);
        if (!health.warnings.isEmpty())
            grid->addWidget(wrappedLabel("⚠ " + health.warnings.join(' ')), 1, 1);
        m_health->addWidget(line);
    }
}

void OverviewPage::showFindings() {
    const Analysis& analysis = workspace().analysis();
    std::vector<const Finding*> admitted;
    for (const Finding& finding : analysis.findings) {
        if (!analysis.isPending && isAdmitted(finding)) {
            admitted.push_back(&finding);
            m_listed << noveltyKey(finding);
        }
    }
    if (!m_seen && !analysis.isPending && !analysis.history->isEmpty())
        m_seen = m_listed;
    m_inbox->showFindings(workspace().snapshot(), admitted,
                          [this](const Finding& finding) { return m_seen && !m_seen->contains(noveltyKey(finding)); });

    const auto hidden = std::ssize(analysis.findings) - std::ssize(admitted);
    if (analysis.isPending)
        m_note->setText("Working out the findings… Trends and Verdicts are ready.");
    else if (analysis.findings.empty())
        m_note->setText("No findings: nothing failed, went missing, or changed beyond its noise. Small changes need "
                        "several nights to show.");
    else
        m_note->setText(hidden > 0 ? "⚠ The filter hides " + counted(hidden, "finding") + ". Esc clears it."
                                   : QString());
    m_note->setVisible(!m_note->text().isEmpty());
}

void OverviewPage::showCharts() {
    constexpr int charactersOfAChart = 65;
    const Finding* finding = workspace().selectedFinding();
    // A click into a chart selects a build, and the chart must stay.
    if (m_chartedId && (finding == nullptr ? workspace().selectedArtifact() == nullptr : finding->id == m_chartedId))
        return;
    m_chartedId = finding != nullptr ? finding->id : QString();
    const auto most =
        static_cast<std::size_t>(std::max(1, width() / (fontMetrics().averageCharWidth() * charactersOfAChart)));
    std::vector<Plot> plots;
    for (const ChartRequest& request : finding != nullptr ? chartsOf(*finding, most) : std::vector<ChartRequest>())
        plots.push_back(findingPlot(workspace().analysis(), request));
    m_charts->setVisible(!plots.empty());
    m_charts->setPlots(std::move(plots));
}

bool OverviewPage::isAdmitted(const Finding& finding) const {
    const Filter& filter = workspace().filter();
    if (filter.text.isEmpty())
        return true;
    const FindingBrief brief = briefOf(workspace().analysis(), finding);
    return filter.admitsName(
        (QStringList{finding.id, kindText(finding.kind), finding.lane.label(), brief.what, brief.suspect,
                     nameOf(finding.triage.state), finding.triage.owner, headlineOf(workspace().analysis(), finding)} +
         finding.cells())
            .join(' '));
}

} // namespace nightjar
