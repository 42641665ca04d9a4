#include "views/compare/compare_page.h"

#include "models/analysis/selector.h"
#include "models/analysis/versions.h"
#include "models/core/error.h"
#include "models/core/wording.h"
#include "models/report/tables/comparison_tables.h"
#include "models/workspace/item_models.h"
#include "views/compare/curve_view.h"
#include "views/inspector/selection_actions.h"
#include "views/widgets/controls.h"
#include "views/widgets/table_view.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QPushButton>
#include <QTabWidget>

namespace nightjar {
namespace {

/// The two sides of the first lane's newest change of stack, else its newest build and the last that ran any of its
/// cells.
std::pair<QString, QString> defaultSides(const History& history) {
    const Lane lane = history.lanes().front();
    const BuildList builds = history.inLane(lane);
    const std::vector<StackSpan> spans = stackSpans(builds);
    if (spans.size() >= 2) {
        const Properties& before = spans[spans.size() - 2].stack;
        const Properties& after = spans.back().stack;
        for (const QString& key : inUsualOrder(after.keys())) {
            const QString selector = lane.name + ':' + key + '=';
            if (!isMinorProperty(key) && before.contains(key) && versionIn(before, key) != versionIn(after, key))
                return {selector + versionIn(before, key), selector + versionIn(after, key)};
        }
    }
    const auto sharesCells = [&](const Build* build) {
        return std::ranges::any_of(builds.back()->results,
                                   [&](const Result& row) { return build->find(row.cell) != nullptr; });
    };
    const auto before = std::find_if(builds.rbegin() + 1, builds.rend(), sharesCells);
    return {exactSelectorFor(before != builds.rend() ? **before : *builds[builds.size() > 1 ? builds.size() - 2 : 0]),
            exactSelectorFor(*builds.back())};
}

} // namespace

ComparePage::ComparePage(Workspace& workspace, SelectionActions& actions, QWidget* parent)
    : Page(workspace, parent),
      m_sides(new SideListModel(this)),
      m_before(new QComboBox),
      m_after(new QComboBox),
      m_hideSame(new QCheckBox("Hide what is the same")),
      m_summary(new QPushButton("Summary…")),
      m_tally(wrappedLabel()),
      m_tabs(new QTabWidget),
      m_metrics(new TableView("Compared metrics")),
      m_verdicts(new TableView("Compared verdicts")),
      m_scaling(new TableView("Compared scaling")),
      m_curves(new CurveView(workspace)),
      m_legend(wrappedLabel({}, LabelStyle::Muted)) {
    auto* sides = new QHBoxLayout;
    for (const auto& [name, box] : {std::pair{"Before", m_before}, {"After", m_after}}) {
        box->setObjectName(name);
        box->setAccessibleName(name);
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        box->setMaxVisibleItems(24);
        box->setModel(m_sides);
        sides->addWidget(plainLabel(name, LabelStyle::Muted));
        sides->addWidget(box, 1);
        connect(box, &QComboBox::currentIndexChanged, this, [this] {
            m_chosenSides = {m_before->currentData().toString(), m_after->currentData().toString()};
            showComparison();
        });
    }
    sides->addWidget(m_summary);
    m_summary->setObjectName("Comparison summary");
    m_tally->setObjectName("Comparison tally");
    m_hideSame->setChecked(true);

    m_metrics->setTextElideMode(Qt::ElideMiddle);
    auto* status = new QHBoxLayout;
    status->addWidget(m_tally, 1);
    status->addWidget(m_hideSame);
    for (TableView* table : {m_metrics, m_verdicts, m_scaling})
        m_tabs->addTab(table, {});
    m_tabs->addTab(m_curves, "By parameter");
    auto* column = new QVBoxLayout(this);
    column->addLayout(sides);
    column->addLayout(status);
    column->addWidget(m_tabs, 1);
    column->addWidget(m_legend);

    m_hideSame->setObjectName("Hide what is the same");
    m_tabs->setObjectName("Comparison tabs");
    setFocusProxy(m_before);
    remember(this, "sides");
    remember(m_hideSame, "checked");
    remember(m_tabs, "currentIndex");

    connect(m_hideSame, &QCheckBox::toggled, this, &ComparePage::showComparison);
    connect(m_tabs, &QTabWidget::currentChanged, this, &ComparePage::showLegend);
    connect(m_metrics, &TableView::currentRowChanged, this, &ComparePage::showLegend);
    connect(m_summary, &QPushButton::clicked, this, [this, &actions] {
        if (m_comparison)
            actions.preview(*m_comparison);
    });
    connect(m_metrics, &TableView::currentRowChanged, this, [this] {
        if (const MetricComparison* row = currentRow(); row != nullptr && m_comparison && m_metrics->hasFocus())
            this->workspace().select({m_comparison->after.builds.front()->id, row->cell});
    });
    connect(m_metrics, &QAbstractItemView::activated, this, [this, &actions] {
        if (const MetricComparison* row = currentRow())
            emit actions.plotRequested({row->cell}, QString(row->metric));
    });
}

void ComparePage::refresh() {
    if (std::exchange(m_listed, workspace().snapshot()) != workspace().snapshot()) {
        chooseSides();
        showComparison();
    } else {
        showTables(m_comparison.value_or(Comparison()));
    }
}

void ComparePage::setSides(const QStringList& selectors) {
    m_chosenSides = selectors;
    if (!m_listed)
        return;
    chooseSides();
    showComparison();
}

void ComparePage::chooseSides() {
    const QSignalBlocker quietBefore(m_before);
    const QSignalBlocker quietAfter(m_after);

    m_sides->show(m_listed->history);
    if (m_sides->rowCount() == 0)
        return;
    const auto defaults = defaultSides(*m_listed->history);
    const auto choose = [](QComboBox& box, const QString& wanted, const QString& fallback) {
        const int row = wanted.isEmpty() ? -1 : box.findData(wanted);
        box.setCurrentIndex(row >= 0 ? row : std::max(0, box.findData(fallback)));
    };
    choose(*m_before, m_chosenSides.value(0), defaults.first);
    choose(*m_after, m_chosenSides.value(1), defaults.second);
}

void ComparePage::showComparison() {
    m_comparison.reset();
    try {
        if (m_before->count() == 0)
            throw InputError("There are no nightly builds to compare yet.");
        if (m_listed->isPending)
            throw InputError("Working out each metric's noise…");
        m_comparison = compare(*m_listed, m_before->currentData().toString(), m_after->currentData().toString(), {});
        m_tally->setText(capitalised(m_comparison->tally()) + '.');
    } catch (const InputError& error) {
        m_tally->setText(error.message());
    }
    m_summary->setEnabled(m_comparison.has_value());
    showTables(m_comparison.value_or(Comparison()));
}

void ComparePage::showTables(Comparison comparison) {
    const Filter& filter = workspace().filter();
    const auto hidden = [&](const auto& row) { return !filter.admitsName(row.cell); };
    m_rows = std::exchange(comparison.metrics, {});
    std::erase_if(m_rows, [&](const MetricComparison& row) { return !filter.admitsName(row.cell + ' ' + row.metric); });
    m_tabs->setTabVisible(m_tabs->indexOf(m_curves),
                          m_curves->setComparison({comparison.before, comparison.after, m_rows}));
    std::erase_if(m_rows, [&](const MetricComparison& row) {
        return m_hideSame->isChecked() && row.judgement == Judgement::Same;
    });
    std::ranges::copy(comparison.oneSided, std::back_inserter(comparison.flips));
    std::erase_if(comparison.flips, hidden);
    std::erase_if(comparison.scaling, hidden);

    m_metrics->setTable(withNotesAsAsterisks(metricComparisonTable(*m_listed, m_rows)));
    m_verdicts->setTable(verdictFlipTable(*m_listed, comparison.flips));
    m_scaling->setTable(scalingTable(*m_listed, comparison.scaling));
    m_tabs->setTabText(0, QString("Metrics (%1)").arg(m_rows.size()));
    m_tabs->setTabText(1, QString("Verdicts (%1)").arg(comparison.flips.size()));
    m_tabs->setTabText(2, QString("Scaling, 2 to 8 GPUs (%1)").arg(comparison.scaling.size()));
    m_tabs->setTabVisible(m_tabs->indexOf(m_scaling), !comparison.scaling.empty());
    showLegend();
}

void ComparePage::showLegend() {
    const MetricComparison* row = currentRow();
    const QString caveat = row != nullptr && !row->remark.isEmpty() ? " * " + capitalised(row->remark)
                                                                    : " Select a row with a * for its caveat.";
    const QString verdicts =
        "Verdicts that flipped, and cells that ran on one side only. A version's verdict is that of its newest build.";
    m_legend->setText(QStringList{judgementLegend() + caveat, verdicts, scalingLegend(),
                                  "▼ marks a point that is worse beyond its noise, and ▲ one that is better."}
                          .value(m_tabs->currentIndex()));
}

const MetricComparison* ComparePage::currentRow() const {
    const int row = m_metrics->currentRow();
    return row >= 0 && row < std::ssize(m_rows) ? &m_rows[row] : nullptr;
}

} // namespace nightjar
