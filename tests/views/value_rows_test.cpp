#include "views/charts/thinning.h"

#include <gmock/gmock.h>

namespace nightjar::test {

namespace {

TEST(ValueRows, EachChecksumHasOneRowAndItsFullName) {
    Plot plot;
    plot.series.push_back(
        {.name = "cell", .points = {{0, 1234567890123457}, {1, std::nullopt}, {2, 7}, {3, 1234567890123457}}});
    plot.rules.push_back({7, "bound"});
    showValuesAsRows(plot);

    EXPECT_EQ(plot.yLabels, (QStringList{"1234567890123457", "7"}));
    std::vector<std::optional<double>> rows;
    std::ranges::transform(plot.series[0].points, std::back_inserter(rows), &PlotPoint::y);
    EXPECT_THAT(rows, testing::ElementsAre(0, std::nullopt, 1, 0));
    EXPECT_EQ(plot.rules[0].y, 1);
}

} // namespace

} // namespace nightjar::test
