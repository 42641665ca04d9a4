#include "tests/models/analysis/detection/sketch.h"

#include <algorithm>

namespace nightjar::test {
namespace {

TEST(Bimodality, HasItsNightsAndItsTwoLevels) {
    for (const double noise : {0.0, 0.002, 0.02}) {
        for (const double other : {200.0, 130.0, 50.0, 5000.0}) {
            SCOPED_TRACE(testing::Message() << noise << ' ' << other);
            const Sketch sketch = Sketch(noise).hold(40, 100).alternate(20, 100, other);
            ASSERT_EQ(sketch.changes(), "bimodal@40-78");
            const detection::Fit fit = sketch.fit();
            EXPECT_NEAR(fit.alternations[0].usual / 100, 1, 0.025);
            EXPECT_NEAR(fit.alternations[0].other / other, 1, 0.025);
            EXPECT_NEAR(fit.noise, noise, 0.005);
        }
    }
}

TEST(Bimodality, IsProvisionalThenConfirmedAndAtLastOver) {
    Sketch sketch;
    EXPECT_EQ(sketch.hold(40, 100).alternate(2, 100, 200).changes(), "");
    EXPECT_EQ(sketch.alternate(1, 100, 200).changes(), "bimodal?@40-44");
    EXPECT_EQ(Sketch(sketch).hold(20, 100).changes(), "");
    EXPECT_EQ(sketch.alternate(1, 100, 200).changes(), "bimodal@40-46");
    EXPECT_EQ(sketch.alternate(10, 100, 200).hold(5, 100).changes(), "bimodal@40-66");
    EXPECT_EQ(sketch.hold(5, 100).changes(), "bimodal@40-66 over");
    EXPECT_EQ(sketch.hold(22, 100).alternate(5, 100, 200).changes(), "bimodal@40-66 over bimodal@100-108");
}

TEST(Bimodality, StaysReportedHoweverLongItLasts) {
    EXPECT_EQ(Sketch().hold(12, 100).alternate(500, 100, 200).changes(), "bimodal@12-1010");
    EXPECT_EQ(Sketch().hold(40, 100).alternate(5, 100, 150, 5).changes(), "bimodal@40-84");
}

TEST(Bimodality, OneNightAWeekAtTwiceTheTimeIsOne) {
    Sketch sketch;
    sketch.hold(40, 100);
    for (int week = 0; week < 6; ++week)
        sketch.hold(1, 200).hold(6, 100);
    EXPECT_EQ(sketch.changes(), "bimodal@40-75");
}

TEST(Bimodality, AQuietMachineShowsCloserLevels) {
    EXPECT_EQ(Sketch(0.001).hold(40, 100).alternate(20, 100, 105).changes(), "bimodal@40-78");
}

TEST(Bimodality, AnyLargeShareOfNightsIsReportedAsItOrAsAStep) {
    for (const double share : {0.35, 0.5, 0.7, 0.8, 0.95}) {
        for (unsigned seed = 1; seed <= 20; ++seed) {
            const detection::Fit fit = Sketch(0.01, seed).hold(45, 100).mix(45, 100, 170, share).fit();
            const auto isSure = [](const auto& spell) { return !spell.provisional; };
            EXPECT_TRUE(
                std::ranges::any_of(fit.alternations, isSure) ||
                std::ranges::any_of(fit.segments, [](const auto& to) { return to.stepsIn && to.endValue > 160; }))
                << share << " seed " << seed;
        }
    }
}

TEST(Bimodality, ASeriesThatAlwaysHadTwoLevelsHasNone) {
    EXPECT_EQ(Sketch().alternate(45, 100, 200).changes(), "");
    EXPECT_EQ(Sketch().hold(1, 100).alternate(45, 100, 200).changes(), "");
    EXPECT_EQ(Sketch().alternate(12, 100, 200, 4).changes(), "");
    EXPECT_TRUE(Sketch().alternate(25, 100, 130).alternate(25, 130, 169).fit().alternations.empty());
}

TEST(Bimodality, DoesNotHideOtherChanges) {
    EXPECT_EQ(Sketch().hold(30, 80).hold(10, 100).alternate(15, 100, 200).changes(), "up@30 bimodal@40-68");
    EXPECT_EQ(Sketch().hold(40, 100).alternate(10, 100, 200).alternate(10, 110, 220).changes(), "up@61 bimodal@40-78");
    EXPECT_EQ(Sketch().hold(40, 100).alternate(10, 100, 200).hold(1, 900).changes(), "up?@60 bimodal@40-60");
    EXPECT_EQ(Sketch().hold(40, 100).alternate(10, 100, 200).hold(20, 200).changes(), "up@60 bimodal@40-58 over");
    EXPECT_EQ(Sketch().slide(60, 85, 100).alternate(10, 100, 200).changes(), "creep bimodal@60-78");
}

TEST(Bimodality, AnEarlierSpikeDoesNotDateIt) {
    EXPECT_EQ(Sketch().hold(30, 100).hold(1, 200).hold(15, 100).alternate(10, 100, 200).changes(), "bimodal@46-64");
}

TEST(Bimodality, LevelsThatAreCloseOrOneRoundingApartAreNone) {
    EXPECT_EQ(Sketch(0.002).hold(40, 100).alternate(20, 100, 103).changes(), "");
    EXPECT_EQ(Sketch(0).hold(40, 10).alternate(20, 10, 11).changes(), "");
}

} // namespace
} // namespace nightjar::test
