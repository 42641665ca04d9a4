#include "views/charts/chart_grid.h"

#include "models/core/parallel.h"
#include "views/charts/chart_view.h"
#include "views/theme/theme.h"

#include <QBuffer>
#include <QFocusEvent>
#include <QGridLayout>
#include <QSvgGenerator>

#include <algorithm>

namespace nightjar {

ChartGrid::ChartGrid(const QString& name, QWidget* parent) : QScrollArea(parent), m_layout(new QGridLayout) {
    setObjectName(name);
    setAccessibleName(name);
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setWidget(new QWidget);
    widget()->setLayout(m_layout);
    m_layout->setContentsMargins({});
    m_layout->setSpacing(1);
    m_filler.setInterval(std::chrono::milliseconds(10));
    m_filler.callOnTimeout(this, [this] {
        if (const auto waiting = std::ranges::find_if(m_charts, &ChartView::lacksValues); waiting != m_charts.end())
            (*waiting)->plot();
        else
            m_filler.stop();
    });
}

void ChartGrid::setPlots(std::vector<Plot> plots) {
    const bool sameAxis =
        !plots.empty() && !m_charts.empty() && plots.front().x.range == m_charts.front()->wholeXRange();
    const bool isZoomed = sameAxis && m_charts.front()->xRange() != m_charts.front()->wholeXRange();
    const Range zoom = isZoomed ? m_charts.front()->xRange() : Range();
    // Those in view would otherwise get their values one after another, as they are painted.
    const auto inView = static_cast<std::size_t>(columnsThatFit()) * (rowsInView() + 1);
    forEachInParallel(std::min(inView, plots.size()), [&](std::size_t i) { plots[i].complete(); });

    for (; m_charts.size() > plots.size(); m_charts.pop_back())
        delete m_charts.back();
    while (m_charts.size() < plots.size())
        m_charts.push_back(makeChart());
    for (std::size_t i = 0; i < plots.size(); ++i)
        m_charts[i]->setPlot(std::move(plots[i]));
    for (ChartView* chart : m_charts)
        chart->setXRange(isZoomed ? zoom : chart->wholeXRange());
    emit zoomedChanged(isZoomed);
    m_columns = 0;
    arrange();
    m_filler.start();
}

void ChartGrid::setSelection(const Selection& selection) {
    for (ChartView* chart : m_charts)
        chart->setSelection(selection);
}

void ChartGrid::resetZoom() {
    if (!m_charts.empty())
        m_charts.front()->resetZoom();
}

QByteArray ChartGrid::toPng() {
    constexpr int sharpness = 2;
    QImage image(widget()->size() * sharpness, QImage::Format_RGB32);
    image.setDevicePixelRatio(sharpness);
    QPainter painter(&image);
    paintCharts(painter);
    painter.end();
    QBuffer buffer;
    image.save(&buffer, "PNG");
    return buffer.data();
}

QByteArray ChartGrid::toSvg() {
    QBuffer buffer;
    QSvgGenerator generator;
    generator.setOutputDevice(&buffer);
    generator.setResolution(logicalDpiX());
    generator.setSize(widget()->size());
    generator.setViewBox(widget()->rect());
    generator.setTitle("Nightjar chart");
    generator.setDescription(accessibleName());
    QPainter painter(&generator);
    paintCharts(painter);
    painter.end();
    return buffer.data();
}

void ChartGrid::resizeEvent(QResizeEvent* event) {
    QScrollArea::resizeEvent(event);
    arrange();
}

void ChartGrid::focusInEvent(QFocusEvent* event) {
    // A page hands the focus over so that the arrow keys work at once. Shift+Tab must be able to leave.
    if (event->reason() != Qt::BacktabFocusReason && !m_charts.empty())
        m_charts.front()->setFocus();
}

ChartView* ChartGrid::makeChart() {
    auto* chart = new ChartView(widget());
    chart->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    chart->setMinimumHeight(leastChartHeight());
    connect(chart, &ChartView::picked, this, &ChartGrid::picked);
    connect(chart, &ChartView::xRangeChanged, this, [this, chart](Range range) {
        for (ChartView* other : m_charts) {
            const QSignalBlocker noEcho(other);
            other->setXRange(range == chart->wholeXRange() ? other->wholeXRange() : range);
        }
        emit zoomedChanged(range != chart->wholeXRange());
    });
    return chart;
}

void ChartGrid::arrange() {
    // Few charts are stacked, so that their time axes line up, unless the space is a flat strip.
    const int count = static_cast<int>(m_charts.size());

    const int columns = std::clamp((count + rowsInView() - 1) / rowsInView(), 1, columnsThatFit());
    for (ChartView* chart : m_charts)
        chart->setWheelNeedsCtrl(count > columns * rowsInView());
    if (std::exchange(m_columns, columns) == columns)
        return;
    for (int i = 0; i < count; ++i) {
        m_layout->removeWidget(m_charts[i]);
        m_layout->addWidget(m_charts[i], i / columns, i % columns);
        m_charts[i]->show();
    }
}

void ChartGrid::paintCharts(QPainter& painter) {
    painter.fillRect(widget()->rect(), theme::ink(0));
    for (ChartView* chart : m_charts)
        chart->paintTo(painter, chart->pos());
}

} // namespace nightjar
