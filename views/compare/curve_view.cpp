#include "views/compare/curve_view.h"

#include "models/core/wording.h"
#include "views/charts/axes.h"
#include "views/charts/chart_grid.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>

#include <cmath>

namespace nightjar {
namespace {

/// "64Ki" for 65536.
QString parameterText(double value) {
    constexpr double kibi = 1024;
    QString prefix;
    for (const char* next : {"Ki", "Mi", "Gi", "Ti"}) {
        if (value < kibi || std::fmod(value, kibi) != 0)
            break;
        value /= kibi;
        prefix = next;
    }
    return exactText(value) + prefix;
}

Plot curvePlot(const Comparison& comparison, const CurveFamily& family, const Curve& curve) {
    const Metric& metric = *curve.points.front().row->definition;
    PlotSeries before{.name = "Before: " + comparison.before.label, .style = 0};
    PlotSeries after{.name = "After: " + comparison.after.label, .style = 1};
    QStringList labels;
    QStringList descriptions;
    for (const auto& [parameter, row] : curve.points) {
        const auto finite = [](std::optional<double> value) {
            return value && std::isfinite(*value) ? value : std::nullopt;
        };
        const auto slot = static_cast<double>(labels.size());
        const Mark mark = row->judgement == Judgement::Worse    ? Mark::Worse
                          : row->judgement == Judgement::Better ? Mark::Better
                                                                : Mark::None;
        before.points.push_back(
            {slot, finite(row->valueBefore()), Mark::None, false, comparison.before.builds.back()->id});
        after.points.push_back({slot, finite(row->valueAfter()), mark, false, comparison.after.builds.back()->id});
        labels << parameterText(parameter);
        descriptions << row->cell + '\n' + valueText(metric, row->valueBefore()) + " → " +
                            valueText(metric, row->valueAfter()) + ", " + nameOf(row->judgement).replace('_', '-');
    }
    Plot plot{curve.name,
              dotted({family.metric + " over " + family.parameter, metric.unit, directionText(metric.direction)}),
              slotAxis(labels)};
    plot.series = {before, after};
    plot.describePoint = [descriptions](const PlotSeries&, int point) { return descriptions.at(point); };
    return plot;
}

} // namespace

CurveView::CurveView(Workspace& workspace, QWidget* parent)
    : QWidget(parent), m_choice(new QComboBox), m_log(new QCheckBox("Log")), m_charts(new ChartGrid("Curves")) {
    m_choice->setObjectName("Curve");
    m_choice->setAccessibleName("Metric and parameter");
    m_choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    auto* controls = new QHBoxLayout;
    controls->addWidget(m_choice, 1);
    controls->addWidget(m_log);
    auto* column = new QVBoxLayout(this);
    column->addLayout(controls);
    column->addWidget(m_charts, 1);
    connect(m_choice, &QComboBox::currentIndexChanged, this, &CurveView::showCurves);
    connect(m_log, &QCheckBox::toggled, this, &CurveView::showCurves);
    connect(m_charts, &ChartGrid::picked, &workspace, &Workspace::select);
}

bool CurveView::setComparison(Comparison comparison) {
    m_comparison = std::move(comparison);
    m_families = curvesOf(m_comparison.metrics);
    const QSignalBlocker quiet(m_choice);
    const QString chosen = m_choice->currentText();
    m_choice->clear();
    for (const CurveFamily& family : m_families)
        m_choice->addItem(family.metric + " over " + family.parameter);
    m_choice->setCurrentIndex(std::max(0, m_choice->findText(chosen)));
    showCurves();
    return !m_families.empty();
}

void CurveView::showCurves() {
    constexpr std::size_t mostCharts = 48;
    std::vector<Plot> plots;
    if (const int chosen = m_choice->currentIndex(); chosen >= 0) {
        const CurveFamily& family = m_families.at(chosen);
        for (const Curve& curve : std::span(family.curves).first(std::min(mostCharts, family.curves.size()))) {
            plots.push_back(curvePlot(m_comparison, family, curve));
            plots.back().logScale = m_log->isChecked();
        }
        if (family.curves.size() > mostCharts)
            plots.front().subtitle +=
                QString(" · %1 of %2 curves; filter by name").arg(mostCharts).arg(family.curves.size());
    }
    m_charts->setPlots(std::move(plots));
}

} // namespace nightjar
