#include "views/charts/chart_view.h"
#include "views/charts/thinning.h"

#include <QSignalSpy>
#include <QTest>

#include <gmock/gmock.h>

#include <random>

namespace nightjar::test {
namespace {

constexpr int longHistory = 5000;

Plot noisyPlot() {
    std::mt19937 stream(1); // NOLINT(bugprone-random-generator-seed)
    std::normal_distribution noise(100.0, 2.0);
    Plot plot{"long", "", {{0, longHistory}}};
    PlotSeries& series = plot.series.emplace_back();
    for (int i = 0; i < longHistory; ++i)
        series.points.push_back({static_cast<double>(i), noise(stream), Mark::None, false, i + 1});
    return plot;
}

PlotGeometry hundredPixelsFor(Range x) {
    return {{0, 0, 100, 200}, x, {0, 200}};
}

} // namespace

TEST(Thinning, KeepsTheExtremesOfEveryPixelColumnAndLittleElse) {
    const Plot plot = noisyPlot();
    const PlotGeometry geometry = hundredPixelsFor(plot.x.range);
    const auto rangeByColumn = [](const QPolygonF& line) {
        std::map<int, std::pair<double, double>> ranges;
        for (const QPointF point : line) {
            auto& range = ranges.try_emplace(static_cast<int>(point.x()), point.y(), point.y()).first->second;
            range = {std::min(range.first, point.y()), std::max(range.second, point.y())};
        }
        return ranges;
    };
    QPolygonF all;
    for (const PlotPoint& point : plot.series[0].points)
        all << geometry.place(point).value_or(QPointF());
    const std::vector<QPolygonF> lines = thinnedLines(plot.series[0], geometry);
    ASSERT_EQ(lines.size(), 1U);
    EXPECT_LE(lines[0].size(), 202);
    EXPECT_EQ(rangeByColumn(lines[0]), rangeByColumn(all));
}

TEST(Thinning, LeavesGapsOpenAndDropsNothingWhenZoomedIn) {
    PlotSeries series = noisyPlot().series[0];
    series.points[1010].y.reset();
    series.points[1020].followsGap = true;
    EXPECT_EQ(thinnedLines(series, hundredPixelsFor({0, longHistory})).size(), 3U);
    EXPECT_THAT(thinnedLines(series, hundredPixelsFor({1000, 1030})),
                testing::ElementsAre(testing::SizeIs(11), testing::SizeIs(9), testing::SizeIs(12)));
}

TEST(Thinning, DrawsTheFailingBuildOfThoseThatShareAPixel) {
    Plot plot{"bars", "", {{0, longHistory}}};
    plot.bars = {{"fail", Mark::Fail, std::vector(longHistory, 0)}, {"pass", Mark::Pass, std::vector(longHistory, 9)}};
    plot.bars[0].counts[1234] = 1;
    plot.bars[1].counts[4321] = 0;
    EXPECT_THAT(thinnedSlots(plot, hundredPixelsFor(plot.x.range)),
                testing::AllOf(testing::SizeIs(100), testing::Contains(1234), testing::Contains(4321)));
}

TEST(Thinning, ASpikeAndAFailureStayVisibleAndAClickReachesThem) {
    Plot plot = noisyPlot();
    auto& points = plot.series[0].points;
    points[1234].y = 150;
    points[3210].mark = Mark::Fail;
    ChartView chart;
    chart.resize(600, 300);
    chart.setPlot(plot);
    chart.show();
    ASSERT_TRUE(QTest::qWaitForWindowExposed(&chart));
    const auto pixelOf = [&](int i) { return chart.plotGeometry().place(points[i]).value_or(QPointF()).toPoint(); };
    const QImage image = chart.grab().toImage();
    const auto blueness = [&](QPoint at) { return image.pixelColor(at).blue() - image.pixelColor(at).red(); };
    const QPoint onTheSpike = pixelOf(1234) + QPoint(0, 10);
    EXPECT_GT(std::max(blueness(onTheSpike), blueness(onTheSpike - QPoint(1, 0))), 40);
    EXPECT_LT(blueness(pixelOf(3210) + QPoint(4, 0)), -60);

    const QSignalSpy picked(&chart, &ChartView::picked);
    QTest::mouseClick(chart.viewport(), Qt::LeftButton, {}, pixelOf(1234));
    ASSERT_EQ(picked.size(), 1);
    EXPECT_EQ(picked[0][0].value<Selection>(), Selection{1235});
}

} // namespace nightjar::test
