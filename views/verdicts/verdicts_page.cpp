#include "views/verdicts/verdicts_page.h"

#include "views/charts/chart_grid.h"
#include "views/verdicts/verdict_grid.h"
#include "views/verdicts/verdict_plots.h"
#include "views/widgets/axis_chooser.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QScrollBar>
#include <QSplitter>
#include <QTimer>

namespace nightjar {
namespace {

void addLegendEntry(QBoxLayout& row, Mark mark, const QString& word, const QString& meaning) {
    QLabel* label = plainLabel(word, LabelStyle::Muted);
    label->setToolTip(meaning);
    row.addWidget(new MarkBadge(mark));
    row.addWidget(label);
    row.addSpacing(8);
}

} // namespace

VerdictsPage::VerdictsPage(Workspace& workspace, QWidget* parent)
    : Page(workspace, parent),
      m_model(new VerdictGridModel(this)),
      m_failingOnly(new QCheckBox("Failing only")),
      m_order(new QComboBox),
      m_grouping(new AxisChooser({"Charts over builds"}, "Charts by ")),
      m_grid(new VerdictGrid(*m_model)),
      m_emptyNote(wrappedLabel({}, LabelStyle::Muted)),
      m_charts(new ChartGrid("Verdict charts")) {
    m_failingOnly->setObjectName("Failing only");
    m_failingOnly->setToolTip("Only the cells that fail in at least one of these builds");
    m_order->setObjectName("Cell order");
    m_order->setAccessibleName("Sort the cells");
    m_order->setToolTip("The order of the cells. Failures count only in the builds that are shown.");
    m_order->addItems({"As reported", "By name", "Most failures", "Latest failure"});
    m_order->setCurrentIndex(static_cast<int>(VerdictGridModel::Order::LatestFailure));
    m_grouping->setObjectName("Grouping");
    m_grouping->setAccessibleName("Group the charts");

    auto* controls = new QHBoxLayout;
    controls->setSpacing(3);
    controls->addWidget(m_order);
    controls->addSpacing(6);
    controls->addWidget(m_failingOnly);
    controls->addStretch();
    for (const Verdict verdict : allVerdicts) {
        const QString word = nameOf(verdict) + (verdict == Verdict::Record ? " (ungraded)" : "");
        addLegendEntry(*controls, markOf(verdict), word, meaningOf(verdict));
    }
    addLegendEntry(*controls, Mark::Broken, "nothing ran", "An outage of the nightly itself.");
    QLabel* corner = plainLabel("◢ finding", LabelStyle::Muted);
    corner->setToolTip("The cell did not fail, but it is part of an active finding, such as a regression.");
    controls->addWidget(corner);
    controls->addStretch();
    controls->addWidget(m_grouping);

    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setObjectName("Verdicts splitter");
    splitter->addWidget(m_grid);
    splitter->addWidget(m_charts);
    splitter->setStretchFactor(0, 1);
    splitter->setSizes({400, fontMetrics().height() * 13});
    auto* column = new QVBoxLayout(this);
    column->addLayout(controls);
    column->addWidget(m_emptyNote);
    column->addWidget(splitter, 1);

    setFocusProxy(m_grid);
    remember(m_failingOnly, "checked");
    remember(m_order, "currentIndex");
    remember(m_grouping, "choice");

    connect(m_failingOnly, &QCheckBox::toggled, this, &VerdictsPage::invalidate);
    connect(m_grouping, &AxisChooser::chosen, this, &VerdictsPage::invalidate);
    connect(m_order, &QComboBox::currentIndexChanged, this, &VerdictsPage::invalidate);
    connect(m_charts, &ChartGrid::picked, &workspace, &Workspace::select);
    connect(m_grid, &QAbstractItemView::clicked, this,
            [this](const QModelIndex& index) { this->workspace().select(m_model->selectionAt(index)); });
    connect(m_grid->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this](const QItemSelection& now) {
        // Following the selection must not turn a selected finding into just its cell.
        if (!now.isEmpty() && now.indexes().first() != m_model->indexOf(this->workspace().selection()))
            this->workspace().select(m_model->selectionAt(now.indexes().first()));
    });
}

void VerdictsPage::refresh() {
    m_model->show(workspace(), m_failingOnly->isChecked(),
                  static_cast<VerdictGridModel::Order>(m_order->currentIndex()));
    m_grouping->listPropertiesOf(workspace().builds());
    const QString byVersion = m_grouping->propertyKey();
    m_charts->setPlots(
        verdictPlots(workspace().snapshot()->history, workspace().builds(), workspace().cells(), byVersion));

    m_emptyNote->setVisible(m_model->rowCount() == 1);
    m_emptyNote->setText(workspace().cells().isEmpty() ? "No cells match the filters."
                                                       : "No cell fails in these builds.");
    // The newest builds matter most. The scroll range is known only once the view has been laid out.
    QTimer::singleShot(0, this, [this] {
        m_grid->horizontalScrollBar()->triggerAction(QAbstractSlider::SliderToMaximum);
        m_grid->scrollTo(m_grid->currentIndex());
    });
}

void VerdictsPage::showSelection() {
    m_model->reveal(workspace().selection().cell);
    const QModelIndex current = m_grid->currentIndex();
    // A group's square selects its build, and the keyboard must be able to go on from there.
    const bool isShown = current.isValid() && m_model->selectionAt(current) == workspace().selection();
    const QModelIndex index = isShown ? current : m_model->indexOf(workspace().selection());
    if (index.isValid())
        m_grid->setCurrentIndex(index);
    else
        m_grid->selectionModel()->clear();
    m_charts->setSelection({workspace().selection().buildId});
}

} // namespace nightjar
