#include "models/core/metric.h"
#include "tests/support/synthetic.h"
#include "views/charts/chart_grid.h"
#include "views/charts/chart_view.h"
#include "views/trends/trend_plots.h"
#include "views/verdicts/verdict_plots.h"

#include <QSignalSpy>
#include <QTest>

namespace nightjar::test {
namespace {

using testing::ElementsAre;

TrendData storyTrends() {
    static const AnalysisPtr analysis = analysisOf(storyNights());
    return {*analysis,
            analysis->history->inLane(gateLane),
            {{smokeCell, "gemm<half>", 0}, {inferenceCell, "inference", 1}}};
}

QStringList labelsOf(const std::vector<Tick>& ticks) {
    QStringList labels;
    for (const Tick& tick : ticks)
        labels << tick.label;
    return labels;
}

} // namespace

TEST(AxisTicks, TellCloseValuesApartAndAreInUtc) {
    EXPECT_THAT(labelsOf(linearTicks({6.9368735, 6.9368785}, 3)), ElementsAre("6.936874", "6.936876", "6.936878"));
    EXPECT_THAT(labelsOf(logTicks({0.9, 4.1}, 4)), ElementsAre("10", "100", "1,000", "10,000"));
    EXPECT_THAT(labelsOf(logTicks({std::log10(38), std::log10(52)}, 3)), ElementsAre("40", "45", "50"));
    EXPECT_THAT(labelsOf(dateTicks({59.5, 61.5}, 2)), ElementsAre("Mar 2", "Mar 3"));
}

TEST(TrendPlots, BandStacksLeaveGapsOpenAndMarkOutages) {
    const std::vector<Plot> plots = trendPlots(storyTrends(), {stepTimeMetric});
    ASSERT_EQ(plots.size(), 2U);
    EXPECT_EQ(plots[1].subtitle, "Mean step time (ms, lower is better)");
    ASSERT_EQ(plots[1].bands.size(), 2U);
    EXPECT_EQ(plots[1].bands[1].labels.first(), "ROCm 10.0.0 · torch 2.13.0");
    EXPECT_EQ(plots[1].bands[1].x.low, 5.5);
    const PlotPoint& outage = plots[1].series.at(0).points.back();
    EXPECT_TRUE(outage.followsGap);
    EXPECT_EQ(outage.y, std::nullopt);
    EXPECT_EQ(outage.mark, Mark::Broken);
}

TEST(TrendPlots, DrawFittedLevelsAndTheChangePointBetweenThem) {
    const std::vector<PlotLevel> fitted = trendPlots(storyTrends(), {stepTimeMetric}).at(1).series.at(0).levels;
    ASSERT_EQ(fitted.size(), 2U);
    EXPECT_NEAR(fitted[0].line.front().y(), 40.25, 0.1);
    EXPECT_GT(fitted[0].noise, 0);
    EXPECT_EQ(fitted[1].step, Mark::Worse);
    EXPECT_EQ(fitted[1].stepX, 5.5);
}

TEST(TrendPlots, OverlayAsPercentOfEachCellsOwnBaseline) {
    const std::vector<Plot> plots =
        trendPlots(storyTrends(), {.metric = stepTimeMetric, .overlaid = true, .asPercent = true});
    ASSERT_EQ(plots.size(), 1U);
    const PlotSeries& inference = plots[0].series.at(1);
    EXPECT_EQ(inference.points.at(6).y, 100 * 50 / 40.25);
    EXPECT_THAT(plots[0].describePoint(inference, 6),
                testing::AllOf(Says("50.00 ms"), Says("2019-01-07"), Says(shaOfDay(6).left(8))));
}

TEST(TrendPlots, ByVersionGivesEachVersionsDistribution) {
    const Plot plot = trendPlots(storyTrends(), {stepTimeMetric, TrendOptions::Axis::Property, "rocm"}).at(1);
    ASSERT_EQ(plot.x.slotCount, 2);
    EXPECT_EQ(plot.x.slotLabel(0), "7.2.4");
    EXPECT_THAT(plot.describeSlot(plot, 1), testing::AllOf(Says("10.0.0"), Says("median 50.1"), Says("in 4 builds")));
    const PlotBox box = plot.series.at(0).boxes.at(1).value_or(PlotBox());
    EXPECT_EQ(box.minimum, 50);
    EXPECT_EQ(box.median, 50.125);
    EXPECT_EQ(box.maximum, 50.5);
}

TEST(VerdictPlots, RecordsAndOutagesHaveNoPassRate) {
    const auto history = std::make_shared<const History>(
        historyOf({night(0, {row(smokeCell, "record", 1)}), nightWithoutGpus(1, {"gpu_smoke"}),
                   night(2, {row(smokeCell, "record", 1), row("a::b", "pass", 1), checksumFailureRow()})}));
    const QStringList cells{smokeCell, inferenceCell, "a::b"};
    const std::vector<Plot> plots = verdictPlots(history, history->allBuilds(), cells, {});
    const auto rate = [](std::optional<double> percent) { return testing::Field(&PlotPoint::y, percent); };
    EXPECT_THAT(plots.at(0).bars.at(0).counts, ElementsAre(0, 0, 1));
    EXPECT_THAT(plots.at(1).series.at(0).points, ElementsAre(rate({}), rate({}), rate(50)));
    EXPECT_THAT(verdictPlots(history, history->allBuilds(), cells, "rocm").at(1).series.at(0).points,
                ElementsAre(rate(50), rate({})));
}

class Charts : public testing::Test {
protected:
    void SetUp() override {
        grid.resize(800, 600);
        grid.setPlots(trendPlots(storyTrends(), {stepTimeMetric}));
        grid.show();
        ASSERT_TRUE(QTest::qWaitForWindowExposed(&grid));
        charts = grid.findChildren<ChartView*>();
        ASSERT_EQ(charts.size(), 2);
    }

    QPoint pixelOf(int point) const {
        return charts[1]
            ->plotGeometry()
            .place(charts[1]->plot().series[0].points.at(point))
            .value_or(QPointF())
            .toPoint();
    }

    void drag(QPoint from, QPoint to, Qt::MouseButton button) const {
        QTest::mousePress(charts[1]->viewport(), button, {}, from);
        QTest::mouseMove(charts[1]->viewport(), to);
        QTest::mouseRelease(charts[1]->viewport(), button, {}, to);
    }

    ChartGrid grid{"charts"};
    QList<ChartView*> charts;
};

TEST_F(Charts, AClickOrAnArrowKeySelectsAPoint) {
    const QSignalSpy picked(&grid, &ChartGrid::picked);
    const PlotSeries& series = charts[1]->plot().series[0];
    QTest::mouseClick(charts[1]->viewport(), Qt::LeftButton, {}, pixelOf(6));
    grid.setSelection(series.selectionAt(6));
    QTest::keyClick(charts[1], Qt::Key_Left);
    ASSERT_EQ(picked.size(), 2);
    EXPECT_EQ(picked[0][0].value<Selection>(), series.selectionAt(6));
    EXPECT_EQ(picked[1][0].value<Selection>(), series.selectionAt(5));
}

TEST_F(Charts, ZoomPanAndResetMoveAllTogether) {
    drag(pixelOf(1), pixelOf(4), Qt::LeftButton);
    EXPECT_NEAR(charts[0]->plotGeometry().x.low, 1, 0.05);
    EXPECT_NEAR(charts[0]->plotGeometry().x.high, 4, 0.05);
    // It fits the values in view, which are all about 40, without blowing up their wobble.
    EXPECT_NEAR(charts[1]->plotGeometry().y.high, 40 + 40 * 0.1 * 0.64, 0.4);

    drag(pixelOf(3), pixelOf(2), Qt::MiddleButton);
    EXPECT_NEAR(charts[0]->plotGeometry().x.low, 2, 0.05);
    grid.resetZoom();
    EXPECT_EQ(charts[1]->plotGeometry().x, charts[1]->plot().x.range);
}

TEST_F(Charts, ExportsDrawTheLinesAndKeepNamesAsText) {
    EXPECT_THAT(grid.toSvg(), testing::AllOf(Says("gemm&lt;half&gt;"), Says("ROCm 10.0.0"), Says("Jan 21"),
                                             testing::Not(Says("<image"))));
    const QImage image = QImage::fromData(grid.toPng(), "PNG");
    const QPoint onTheStep = (pixelOf(5) + pixelOf(6)) / 2 + charts[1]->pos();
    const QColor colour = image.pixelColor(onTheStep * 2);
    EXPECT_GT(colour.blue() - colour.red(), 60);
}

} // namespace nightjar::test
