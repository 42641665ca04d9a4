#include "views/overview/overview_page.h"

#include "models/core/wording.h"
#include "models/report/standing_text.h"
#include "models/workspace/run_queue.h"
#include "views/inspector/selection_actions.h"
#include "views/overview/finding_card.h"
#include "views/widgets/controls.h"

#include <QAction>
#include <QBoxLayout>
#include <QPushButton>
#include <QScrollArea>
#include <QScrollBar>
#include <QShortcut>

namespace nightjar {
namespace {

/// Each card holds a chart, so a long list is made a few at a time.
constexpr int cardsAtATime = 10;

QString sectionOf(const Finding& finding) {
    if (!finding.isActive())
        return "Over";
    if (!finding.isProblem())
        return finding.kind == FindingKind::Improvement ? "Improvements" : "Changes of set-up";
    return finding.triage.state == TriageState::Open ? "Active" : "Active, and triaged";
}

} // namespace

OverviewPage::OverviewPage(Workspace& workspace, RunQueue& runs, SelectionActions& actions, QWidget* parent)
    : Page(workspace, parent), m_runs(runs), m_actions(actions), m_scroll(new QScrollArea) {
    m_scroll->setObjectName("Findings");
    m_scroll->setAccessibleName("Findings");
    m_scroll->setFrameShape(QFrame::NoFrame);
    m_scroll->setWidgetResizable(true);
    m_scroll->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(m_scroll);

    setFocusProxy(m_scroll);
    new QShortcut(Qt::Key_Up, this, [this] { selectCard(-1); }, Qt::WidgetWithChildrenShortcut);
    new QShortcut(Qt::Key_Down, this, [this] { selectCard(1); }, Qt::WidgetWithChildrenShortcut);
}

void OverviewPage::refresh() {
    const int scrolledTo = m_scroll->verticalScrollBar()->value();
    m_cards.clear();
    // Otherwise the focus would leave the page with the cards.
    if (m_scroll->isAncestorOf(window()->focusWidget()))
        m_scroll->setFocus();
    // Deleted later, since this may run from inside a click on one of its buttons.
    if (QWidget* old = m_scroll->takeWidget())
        old->deleteLater();
    auto* content = new QWidget;
    auto* column = new QVBoxLayout(content);
    column->setSpacing(8);
    addHealth(*column);
    addFindings(*column);
    column->addStretch();
    m_scroll->setWidget(content);
    m_scroll->verticalScrollBar()->setValue(scrolledTo);
}

void OverviewPage::showSelection() {
    const Finding* selected = workspace().findingInFocus();
    const QString before = std::exchange(m_selectedId, selected != nullptr ? selected->id : QString());
    for (FindingCard* card : m_cards) {
        card->setSelected(card->findingId() == m_selectedId);
        // The page opens at its top, where last night is, whatever was selected the day before.
        if (card->findingId() == m_selectedId && before != m_selectedId && !before.isEmpty())
            m_scroll->ensureWidgetVisible(card, 0, 8);
    }
}

void OverviewPage::selectCard(int step) {
    const auto current = std::ranges::find(m_cards, m_selectedId, &FindingCard::findingId);
    const auto next = current == m_cards.end() ? 0 : current - m_cards.begin() + step;
    if (next < 0)
        m_scroll->ensureVisible(0, 0);
    else if (next == std::ssize(m_cards))
        m_scroll->verticalScrollBar()->triggerAction(QAbstractSlider::SliderToMaximum);
    else
        m_cards[next]->choose();
}

void OverviewPage::addHealth(QBoxLayout& column) {
    for (const LaneHealth& health : laneHealth(workspace().analysis(), now())) {
        const BuildStatus status = health.newest->status();
        const bool verdictsSayIt = status == BuildStatus::Failing || status == BuildStatus::Broken;
        QLabel* headline = wrappedLabel(health.headline, LabelStyle::Heading);
        headline->setObjectName("Health of " + health.newest->lane);
        auto* inspect = new QPushButton("Inspect");
        inspect->setAccessibleName("Inspect " + health.newest->label());
        connect(inspect, &QPushButton::clicked, this, [this, id = health.newest->id] { workspace().select({id}); });

        auto* text = new QVBoxLayout;
        text->setSpacing(1);
        text->addWidget(headline);
        text->addWidget(wrappedLabel(health.detail, LabelStyle::Muted));
        for (const QString& warning : health.warnings)
            text->addWidget(wrappedLabel("⚠ " + warning));
        auto* row = new QHBoxLayout;
        row->setContentsMargins(12, 0, 0, 0);
        Mark mark = health.worstOpen && !verdictsSayIt ? markOf(*health.worstOpen) : markOf(status);
        // Passing verdicts alone earn no tick.
        if (workspace().analysis().isPending && !verdictsSayIt)
            mark = Mark::None;
        else if (!health.passes && !health.worstOpen && !verdictsSayIt)
            mark = Mark::Unclear;
        row->addWidget(new MarkBadge(mark), 0, Qt::AlignTop);
        row->addLayout(text, 1);
        row->addWidget(inspect, 0, Qt::AlignTop);
        column.addLayout(row);
    }
}

void OverviewPage::addFindings(QBoxLayout& column) {
    const Analysis& analysis = workspace().analysis();
    if (analysis.isPending) {
        column.addSpacing(12);
        QLabel* note = wrappedLabel("Working out the findings… Trends and Verdicts are ready.", LabelStyle::Muted);
        note->setObjectName("Findings pending");
        column.addWidget(note);
        return;
    }
    const int limit = m_batches * cardsAtATime;
    QString section;
    int matching = 0;
    const int top = column.count();
    const std::vector<Finding>& findings = analysis.findings;
    for (const Finding& finding : findings) {
        if (!isAdmitted(finding) || ++matching > limit)
            continue;
        if (std::exchange(section, sectionOf(finding)) != sectionOf(finding)) {
            column.addSpacing(4);
            column.addWidget(plainLabel(section, LabelStyle::Muted));
        }
        column.addWidget(makeCard(finding));
    }
    if (const auto hidden = std::ssize(findings) - matching; hidden > 0 && matching > 0) {
        QLabel* note = wrappedLabel("⚠ The filter hides " + counted(hidden, "finding") + ". Esc clears it.");
        note->setObjectName("Hidden findings");
        column.insertWidget(top, note);
    }
    if (matching == 0) {
        column.addSpacing(12);
        column.addWidget(wrappedLabel(findings.empty()
                                          ? "No findings: nothing failed, went missing, or changed beyond its noise. "
                                            "Small changes need several nights to show."
                                          : "No finding matches the filter.",
                                      LabelStyle::Muted));
    }
    if (matching > limit) {
        auto* more = new QPushButton(QString("Show more (%1 not shown)").arg(matching - limit));
        connect(more, &QPushButton::clicked, this, [this] {
            ++m_batches;
            invalidate();
        });
        column.addWidget(more, 0, Qt::AlignHCenter);
    }
}

bool OverviewPage::isAdmitted(const Finding& finding) const {
    const Filter& filter = workspace().filter();
    if (filter.text.isEmpty())
        return true;
    return filter.admitsName((QStringList{finding.id, kindText(finding.kind), finding.lane.label(),
                                          headlineOf(workspace().analysis(), finding)} +
                              finding.cells())
                                 .join(' '));
}

FindingCard* OverviewPage::makeCard(const Finding& finding) {
    const Selection selection = selectionOf(finding);
    auto* card = m_cards.emplace_back(new FindingCard(workspace().analysis(), finding, m_runs.offerFor(selection)));
    connect(card, &FindingCard::chosen, this, [this, selection] { workspace().select(selection); });
    if (selection.artifactId != 0)
        connect(card, &FindingCard::pageRequested, &m_actions, &SelectionActions::artifactRequested);
    else
        connect(card, &FindingCard::pageRequested, m_actions.showInTrends, &QAction::trigger);
    connect(card, &FindingCard::reproduceRequested, m_actions.reproduce, &QAction::trigger);
    connect(card, &FindingCard::summaryRequested, m_actions.previewSummary, &QAction::trigger);
    return card;
}

} // namespace nightjar
