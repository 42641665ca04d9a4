#include "views/trends/trends_page.h"

#include "models/analysis/catalog.h"
#include "models/analysis/series.h"
#include "models/core/error.h"
#include "models/core/metric.h"
#include "models/core/wording.h"
#include "models/report/csv.h"
#include "models/report/summary.h"
#include "models/report/tables/text_table.h"
#include "views/charts/chart_grid.h"
#include "views/trends/trend_controls.h"
#include "views/widgets/axis_chooser.h"
#include "views/widgets/controls.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QMenu>
#include <QPushButton>

#include <algorithm>

namespace nightjar {
namespace {

constexpr int mostSmallMultiples = 48;

} // namespace

TrendsPage::TrendsPage(Workspace& workspace, QWidget* parent)
    : Page(workspace, parent),
      m_metric(stepTimeMetric),
      m_metrics(new QComboBox),
      m_cells(new CellChooser),
      m_axis(new AxisChooser({"Over builds", "Over time"}, "By ")),
      m_arrangement(new QComboBox),
      m_percent(new QCheckBox("% of baseline")),
      m_log(new QCheckBox("Log")),
      m_direction(new DirectionButton(workspace)),
      m_resetZoom(new QPushButton("Reset zoom")),
      m_save(new QPushButton("Save")),
      m_charts(new ChartGrid("Trend charts")),
      m_hint(wrappedLabel({}, LabelStyle::Muted)) {
    auto* footer = new QHBoxLayout;
    footer->addWidget(m_hint, 1);
    footer->addWidget(m_direction);
    footer->addWidget(m_resetZoom);
    footer->addWidget(m_save);
    auto* column = new QVBoxLayout(this);
    column->addLayout(makeControls());
    column->addWidget(m_charts, 1);
    column->addLayout(footer);

    setFocusProxy(m_charts);
    m_hint->setObjectName("Trends hint");
    m_resetZoom->setObjectName("Reset zoom");
    m_save->setMenu(new QMenu(m_save));
    for (const QString extension : {"png", "svg", "csv"})
        m_save->menu()->addAction("As " + extension.toUpper() + "…", this,
                                  [this, extension] { askAndSave(extension); });
    connect(m_resetZoom, &QPushButton::clicked, m_charts, &ChartGrid::resetZoom);
    connect(m_charts, &ChartGrid::zoomedChanged, m_resetZoom, &QWidget::setEnabled);
    connect(m_charts, &ChartGrid::picked, &workspace, &Workspace::select);
}

QLayout* TrendsPage::makeControls() {
    m_metrics->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_metrics->setMinimumContentsLength(14);
    m_metrics->setMaxVisibleItems(24);

    m_arrangement->addItems({"Side by side", "Overlaid"});
    m_percent->setToolTip(
        QString("The baseline is the median of each cell's first %1 values in the filter.").arg(baselineBuilds));

    auto* row = new QHBoxLayout;
    const auto add = [&](const QString& name, QWidget* control, int stretch = 0) {
        control->setObjectName(name);
        control->setAccessibleName(name);
        row->addWidget(control, stretch);
    };
    add("Metric", m_metrics, 1);
    add("Cells", m_cells);
    add("X axis", m_axis);
    add("Arrangement", m_arrangement);
    add("Percent of baseline", m_percent);
    add("Log scale", m_log);

    remember(this, "metric");
    remember(m_cells, "choice");
    remember(m_axis, "choice");
    remember(m_arrangement, "currentIndex");
    remember(m_percent, "checked");
    remember(m_log, "checked");

    connect(m_metrics, &QComboBox::currentTextChanged, this, &TrendsPage::setMetric);
    connect(m_cells, &CellChooser::changed, this, &TrendsPage::invalidate);
    connect(m_axis, &AxisChooser::chosen, this, &TrendsPage::invalidate);
    connect(m_arrangement, &QComboBox::currentIndexChanged, this, &TrendsPage::invalidate);
    for (const QCheckBox* box : {m_percent, m_log})
        connect(box, &QCheckBox::toggled, this, &TrendsPage::invalidate);
    return row;
}

void TrendsPage::setMetric(const QString& metric) {
    m_metric = metric;
    invalidate();
}

void TrendsPage::showMetric(const QStringList& cells, const QString& metric) {
    m_cells->chooseOnly(cells);
    setMetric(metric);
    m_charts->resetZoom();
}

void TrendsPage::refresh() {
    m_axis->listPropertiesOf(workspace().builds());
    listMetrics();
    listCells();
    TrendData plotted{workspace().analysis(), workspace().builds(), m_cells->chosenCells(), workspace().snapshot()};
    const int chosen = static_cast<int>(plotted.cells.size());
    if (!options().overlaid && chosen > mostSmallMultiples)
        plotted.cells.resize(mostSmallMultiples);
    m_charts->setPlots(trendPlots(plotted, options()));
    m_direction->setMetric(options().metric);
    m_save->setEnabled(chosen > 0);
    m_hint->setText(hint(chosen, static_cast<int>(plotted.cells.size())));
}

void TrendsPage::showSelection() {
    m_charts->setSelection(workspace().selection());
}

void TrendsPage::listMetrics() {
    const QSignalBlocker quiet(m_metrics);
    const QStringList metrics = metricsOf(workspace().builds(), workspace().cells());
    m_metrics->clear();
    m_metrics->addItems(metrics);
    for (int i = 0; i < m_metrics->count(); ++i) {
        const Metric& metric = workspace().history().metric(metrics[i]);
        m_metrics->setItemData(i, plainToolTip(dotted({metric.label, metric.unit, directionText(metric.direction)})),
                               Qt::ToolTipRole);
    }
    auto shown = std::ranges::find(metrics, m_metric);
    if (shown == metrics.end())
        shown = std::ranges::find_if(
            metrics, [this](const QString& name) { return workspace().history().metric(name).isNoisy(); });
    m_metrics->setCurrentIndex(shown == metrics.end() ? 0 : static_cast<int>(shown - metrics.begin()));
    m_metrics->view()->setMinimumWidth(m_metrics->view()->sizeHintForColumn(0));
}

void TrendsPage::listCells() {
    const QString metric = options().metric;
    std::vector<TrendCell> cells;
    for (const QString& cell : workspace().cells()) {
        RowFinder rows(cell);
        // Every cell has a step time, even one that failed before it could be measured.
        const auto measures = [&](const Build* build) {
            const Result* result = rows.in(*build);
            return result != nullptr && result->measured(metric);
        };
        if (metric == stepTimeMetric || std::ranges::any_of(workspace().builds(), measures))
            cells.push_back({cell, workspace().shortName(cell), workspace().cellNumber(cell)});
    }
    m_cells->setCells(cells);
}

TrendOptions TrendsPage::options() const {
    return {.metric = m_metrics->count() > 0 ? m_metrics->currentText() : stepTimeMetric,
            .axis = static_cast<TrendOptions::Axis>(
                std::min(m_axis->currentIndex(), static_cast<int>(TrendOptions::Axis::Property))),
            .property = m_axis->propertyKey(),
            .overlaid = m_arrangement->currentIndex() == 1,
            .asPercent = m_percent->isChecked(),
            .logScale = m_log->isChecked()};
}

QString TrendsPage::hint(int chosenCells, int plottedCells) const {
    if (workspace().history().builds.empty())
        return "There are no nightly reports yet. Import some with File > Import.";
    if (workspace().cells().isEmpty())
        return "No cells match the filters.";
    if (chosenCells == 0)
        return "None of the chosen cells has this metric. Choose cells above.";
    if (plottedCells < chosenCells)
        return QString("Showing %1 of %2 cells. Filter by name, or overlay them.").arg(plottedCells).arg(chosenCells);
    if (!m_axis->propertyKey().isEmpty())
        return "A dot is a build. A box spans the middle half, with the median across it and whiskers to the extremes.";
    if (options().overlaid && plottedCells > 1)
        return "Click selects, drag zooms, Ctrl+drag pans. Side by side, each cell also shows its fitted levels.";
    return "Thin lines are fitted levels, shaded by their noise; ▼ is a step for the worse, ▲ for the better, ? "
           "provisional. Click selects, drag zooms, Ctrl+drag pans.";
}

void TrendsPage::askAndSave(const QString& extension) {
    if (const QString path = askWhereToSave(this, "trend." + extension); !path.isEmpty())
        saveAs(path);
}

void TrendsPage::saveAs(const QString& path) {
    const auto isFormat = [&](const char* extension) { return path.endsWith(extension, Qt::CaseInsensitive); };
    QStringList cells;
    for (const TrendCell& chosen : m_cells->chosenCells())
        cells << chosen.cell;
    try {
        if (isFormat(".csv"))
            writeFile(path, seriesCsv(workspace().history(), workspace().builds(), cells, options().metric));
        else
            writeFile(path, isFormat(".svg") ? m_charts->toSvg() : m_charts->toPng());
        emit announced("Saved " + path);
    } catch (const Error& error) {
        emit failed(error.message());
    }
}

} // namespace nightjar
