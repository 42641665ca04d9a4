#include "views/charts/chart_series.h"

#include "views/charts/plot_painter.h"
#include "views/theme/theme.h"

#include <QBarSet>
#include <QBoxPlotSeries>
#include <QCategoryAxis>
#include <QChart>
#include <QLineSeries>
#include <QStackedBarSeries>

namespace nightjar {
namespace {

void attachSeries(QChart& chart, QAbstractSeries* series) {
    chart.addSeries(series);
    for (QAbstractAxis* axis : chart.axes())
        series->attachAxis(axis);
}

/// A line series cannot have holes, so each unbroken stretch is a series of its own.
void addLines(QChart& chart, const PlotSeries& source, const PlotGeometry& geometry) {
    QList<QPointF> stretch;
    const auto flush = [&] {
        if (stretch.size() > 1) {
            auto* line = new QLineSeries;
            line->replace(stretch);
            attachSeries(chart, line);
            line->setPen(QPen(theme::seriesColour(source.style), 1.5, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        }
        stretch.clear();
    };
    for (const PlotPoint& point : source.points) {
        const auto y = geometry.scaled(point.y);
        if (!y || point.followsGap)
            flush();
        if (y)
            stretch.push_back({point.x, *y});
    }
    flush();
}

void addBoxes(QChart& chart, const PlotSeries& source, const PlotGeometry& geometry) {
    auto* boxes = new QBoxPlotSeries;
    const QColor colour = theme::seriesColour(source.style);
    for (const auto& box : source.boxes) {
        // Boxes take their slot from their order, so an empty slot holds an invisible one.
        const bool drawn = box && geometry.scaled(box->minimum);
        const auto y = [&](double PlotBox::* value) { return drawn ? geometry.scaled((*box).*value).value_or(0) : 0; };
        auto* set = new QBoxSet(y(&PlotBox::minimum), y(&PlotBox::lowerQuartile), y(&PlotBox::median),
                                y(&PlotBox::upperQuartile), y(&PlotBox::maximum));
        set->setPen(QPen(drawn ? colour : Qt::transparent, 1.2));
        set->setBrush(theme::withAlpha(colour, drawn ? 0.15 : 0));
        boxes->append(set);
    }
    boxes->setBoxWidth(0.6);
    attachSeries(chart, boxes);
}

void addBars(QChart& chart, const std::vector<PlotBars>& layers) {
    auto* bars = new QStackedBarSeries;
    for (const PlotBars& layer : layers) {
        auto* set = new QBarSet({});
        set->append(QList<qreal>(layer.counts.begin(), layer.counts.end()));
        set->setBrush(barBrush(layer.mark));
        set->setPen(QPen(Qt::transparent));
        bars->append(set);
    }
    bars->setBarWidth(0.8);
    attachSeries(chart, bars);
}

} // namespace

void setChartSeries(QChart& chart, const Plot& plot, const PlotGeometry& geometry) {
    chart.removeAllSeries();
    for (const PlotSeries& series : plot.series) {
        if (series.joined)
            addLines(chart, series, geometry);
        if (!series.boxes.empty())
            addBoxes(chart, series, geometry);
    }
    if (!plot.bars.empty())
        addBars(chart, plot.bars);
    // Without a series, an axis has no domain, and Qt Charts does not lay it out.
    if (chart.series().isEmpty())
        attachSeries(chart, new QLineSeries);
}

void setAxisTicks(QCategoryAxis& axis, Range range, const std::vector<Tick>& ticks) {
    for (const QString& label : axis.categoriesLabels())
        axis.remove(label);
    axis.setRange(range.low, range.high);
    axis.setStartValue(range.low - range.span());
    int serial = 0;
    for (const Tick& tick : ticks) {
        // Labels are HTML, and must be unique: two builds may share a date.
        axis.append(tick.label.toHtmlEscaped() + QString("<!--%1-->").arg(serial++), tick.position);
    }
}

} // namespace nightjar
