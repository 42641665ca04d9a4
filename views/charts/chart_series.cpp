#include "views/charts/chart_series.h"

#include "views/charts/plot_painter.h"
#include "views/charts/thinning.h"
#include "views/theme/theme.h"

#include <QBarSet>
#include <QBoxPlotSeries>
#include <QCategoryAxis>
#include <QChart>
#include <QGraphicsLayout>
#include <QLineSeries>
#include <QStackedBarSeries>

#include <algorithm>

namespace nightjar {
namespace {

void attachSeries(QChart& chart, QAbstractSeries* series) {
    chart.addSeries(series);
    for (QAbstractAxis* axis : chart.axes())
        series->attachAxis(axis);
}

/// A line series cannot have holes, so each unbroken stretch is a series of its own.
void addLines(QChart& chart, const PlotSeries& source, const PlotGeometry& geometry) {
    for (const auto stretch : geometry.stretchesOf(source.points)) {
        QList<QPointF> values;
        for (const PlotPoint& point : stretch)
            values.emplace_back(point.x, geometry.scaled(point.y).value_or(0));
        auto* line = new QLineSeries;
        line->replace(values);
        attachSeries(chart, line);
        line->setPen(
            QPen(theme::seriesColour(source.style), seriesLineWidth, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    }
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
    bars->setBarWidth(barShareOfSlot);
    attachSeries(chart, bars);
}

} // namespace

bool hasChartSeries(const Plot& plot) {
    return !isDense(plot) || std::ranges::any_of(plot.series, [](const PlotSeries& s) { return !s.boxes.empty(); });
}

std::unique_ptr<QChart> makeSeriesChart(const Plot& plot, const PlotGeometry& geometry) {
    auto chart = std::make_unique<QChart>();
    chart->legend()->hide();
    chart->setBackgroundVisible(false);
    chart->setMargins({});
    chart->layout()->setContentsMargins(0, 0, 0, 0);
    // These only carry the ranges. Without categories they have no labels to lay out.
    for (const Qt::Alignment side : {Qt::AlignBottom, Qt::AlignLeft}) {
        auto* axis = new QCategoryAxis;
        chart->addAxis(axis, side);
        axis->hide();
    }
    const bool dense = isDense(plot);
    for (const PlotSeries& series : plot.series) {
        if (series.joined && !dense)
            addLines(*chart, series, geometry);
        if (!series.boxes.empty())
            addBoxes(*chart, series, geometry);
    }
    if (!plot.bars.empty() && !dense)
        addBars(*chart, plot.bars);
    return chart;
}

void placeSeriesChart(QChart& chart, const PlotGeometry& geometry, const QRectF& frame) {
    chart.setGeometry(frame);
    chart.setPlotArea(geometry.area);
    chart.axes(Qt::Horizontal).constFirst()->setRange(geometry.x.low, geometry.x.high);
    chart.axes(Qt::Vertical).constFirst()->setRange(geometry.y.low, geometry.y.high);
    chart.layout()->activate();
}

} // namespace nightjar
