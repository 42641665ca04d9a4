#include "tests/models/analysis/detection/sketch.h"

#include <algorithm>
#include <cmath>

namespace nightjar::test {
namespace {

TEST(ChangeDetection, FitsTheLevelsOfAStep) {
    const detection::Fit fit = Sketch().hold(40, 100).hold(40, 84).fit();
    ASSERT_EQ(fit.segments.size(), 2);
    EXPECT_EQ(fit.segments[1].first, 40);
    EXPECT_NEAR(fit.segments[0].endValue, 100, 0.5);
    EXPECT_NEAR(fit.segments[1].startValue, 84, 0.5);
    EXPECT_NEAR(fit.noise, 0.01, 0.002);
}

TEST(ChangeDetection, ReportsStepsFromTwoPercent) {
    EXPECT_EQ(Sketch(0).hold(20, 100).hold(20, 102).changes(), "up@20");
    EXPECT_EQ(Sketch(0).hold(20, 100).hold(20, 98).changes(), "down@20");
    EXPECT_EQ(Sketch(0).hold(20, 100).hold(20, 101.5).changes(), "");
}

TEST(ChangeDetection, TwoNightsAreEnoughBeforeAStep) {
    EXPECT_EQ(Sketch().hold(2, 100).hold(20, 112).changes(), "up@2");
    EXPECT_EQ(Sketch().hold(1, 100).hold(20, 112).changes(), "");
}

TEST(ChangeDetection, AJumpIsProvisionalUntilItsThirdNight) {
    Sketch sketch;
    EXPECT_EQ(sketch.hold(30, 100).hold(1, 120).changes(), "up?@30");
    EXPECT_EQ(sketch.hold(1, 120).changes(), "up?@30");
    EXPECT_EQ(sketch.hold(1, 120).changes(), "up@30");
    EXPECT_EQ(Sketch().hold(30, 100).hold(1, 120).hold(1, 160).hold(1, 140).changes(), "up@30");
    EXPECT_EQ(Sketch().hold(30, 100).hold(1, 105).changes(), "");
}

TEST(ChangeDetection, ANormalNightWithdrawsAJump) {
    EXPECT_EQ(Sketch().hold(30, 100).hold(1, 120).hold(1, 100).changes(), "");
    EXPECT_EQ(Sketch().hold(30, 100).hold(2, 120).hold(1, 100).changes(), "");
}

TEST(ChangeDetection, ATemporaryShiftIsTwoSteps) {
    EXPECT_EQ(Sketch().hold(30, 100).hold(3, 120).hold(30, 100).changes(), "up@30 down@33");
    EXPECT_EQ(Sketch().hold(30, 100).hold(8, 90).hold(1, 100).changes(), "down@30 up?@38");
    EXPECT_EQ(Sketch().hold(30, 100).hold(6, 120).hold(20, 100).hold(6, 120).hold(20, 100).changes(),
              "up@30 down@36 up@56 down@62");
}

/// From 100 through the stages, a night each, to a level that holds. `side` -1 mirrors it, to a fall.
void expectOneStep(const std::vector<double>& stages, double goal, int side, int nightsAfter, unsigned seed) {
    SCOPED_TRACE(testing::Message() << testing::PrintToString(stages) << " side " << side << " seed " << seed);
    const auto mirrored = [&](double value) { return 100 * std::pow(value / 100, side); };
    // The night before is free of noise, which may by chance carry it off its level and so into the step.
    Sketch sketch(0.01, seed);
    sketch.hold(24, 100).exactly(100);
    for (const double stage : stages)
        sketch.hold(1, mirrored(stage));
    const detection::Fit fit = sketch.hold(nightsAfter, mirrored(goal)).fit();
    EXPECT_EQ(sketch.changes(), side > 0 ? "up@25" : "down@25");
    const auto step = std::ranges::find_if(fit.segments, &detection::Segment::stepsIn);
    ASSERT_NE(step, fit.segments.end());
    EXPECT_NEAR(std::prev(step)->endValue / 100, 1, 0.01);
    EXPECT_NEAR(step->startValue / mirrored(goal), 1, 0.025);
}

TEST(ChangeDetection, AStepInStagesStartsAtTheFirstAndHasTheSizeOfAll) {
    const std::vector<std::vector<double>> passages{
        {110}, {150}, {180}, {130, 130}, {170, 170}, {120, 150, 180}, {110, 130, 130}, {250}, {250, 250}, {150, 250},
    };
    for (const std::vector<double>& stages : passages) {
        for (unsigned seed = 1; seed <= 10; ++seed) {
            for (const int nightsAfter : {3, 13}) {
                expectOneStep(stages, 200, 1, nightsAfter, seed);
                expectOneStep(stages, 200, -1, nightsAfter, seed);
            }
        }
    }
}

TEST(ChangeDetection, AStageThatLastsIsAStepOfItsOwn) {
    EXPECT_EQ(Sketch().hold(25, 100).hold(3, 130).hold(13, 200).changes(), "up@25 up@28");
}

TEST(ChangeDetection, ASpikeTheOtherWayDoesNotBeginAStep) {
    EXPECT_EQ(Sketch().hold(25, 100).hold(1, 80).hold(13, 200).changes(), "up@26");
}

TEST(ChangeDetection, AJumpInStagesHasItsNewestLevel) {
    Sketch sketch;
    EXPECT_EQ(sketch.hold(25, 100).hold(1, 110).hold(1, 200).changes(), "up?@25");
    EXPECT_NEAR(sketch.fit().segments.back().startValue, 200, 6);
    EXPECT_NEAR(Sketch().hold(25, 100).hold(2, 130).hold(2, 200).fit().segments.back().startValue, 200, 6);
}

TEST(ChangeDetection, AStepInStagesDoesNotBendACreepBeforeIt) {
    Sketch sketch;
    EXPECT_EQ(sketch.slide(60, 100, 115).hold(1, 150).hold(20, 200).changes(), "creep up@60");
    EXPECT_NEAR(sketch.fit().segments.back().startValue, 200, 2);
}

TEST(ChangeDetection, AlternatingLevelsAreNoChangeUntilOneStays) {
    Sketch sketch;
    for (const int nights : {2, 5, 1, 4, 3, 6, 1, 2})
        sketch.hold(7 - nights, 100).hold(nights, 300);
    EXPECT_EQ(sketch.hold(6, 100).hold(1, 300).changes(), "");
    EXPECT_EQ(sketch.hold(50, 300).changes(), "up@62");
}

TEST(ChangeDetection, ACreepIsOneChangeAtAnyNoise) {
    for (const double noise : {0.0, 0.002, 0.01}) {
        EXPECT_EQ(Sketch(noise).slide(90, 100, 120).changes(), "creep") << noise;
        EXPECT_EQ(Sketch(noise).slide(200, 100, 30).changes(), "creep") << noise;
        EXPECT_EQ(Sketch(noise).hold(40, 100).slide(50, 100, 90).changes(), "creep") << noise;
        EXPECT_EQ(Sketch(noise).hold(30, 100).slide(30, 100, 120).hold(30, 120).changes(), "creep") << noise;
    }
}

TEST(ChangeDetection, ACreepThatOutrunsTheNoiseIsOneToo) {
    for (const double noise : {0.0, 0.001, 0.005}) {
        for (const double goal : {50.0, 130.0, 200.0}) {
            for (const int nights : {8, 15, 30}) {
                for (const int flat : {0, 20}) {
                    SCOPED_TRACE(testing::Message() << noise << ' ' << goal << ' ' << nights << ' ' << flat);
                    Sketch sketch(noise);
                    EXPECT_EQ(sketch.hold(flat + 1, 100).slide(nights, 100, goal).changes(), "creep");
                    EXPECT_EQ(sketch.hold(20, goal).changes(), "creep");
                    const detection::Fit fit = sketch.fit();
                    const auto creep = std::ranges::find_if(fit.segments, &detection::Segment::creeps);
                    ASSERT_NE(creep, fit.segments.end());
                    EXPECT_NEAR(100 * creep->endValue / creep->startValue / goal, 1, 0.03);
                    EXPECT_NEAR(creep->first, flat, 2);
                }
            }
        }
    }
}

TEST(ChangeDetection, ASteepCreepOutlastsASpikeAndHidesNoOtherChange) {
    EXPECT_EQ(Sketch(0.002).hold(20, 100).slide(10, 100, 130).hold(1, 300).slide(10, 133, 163).changes(), "creep");
    EXPECT_EQ(Sketch(0.002).hold(20, 100).slide(20, 100, 160).hold(20, 160).hold(9, 168).changes(), "creep up@60");
    EXPECT_EQ(Sketch(0.002).hold(20, 100).slide(20, 100, 160).hold(20, 100).changes(), "creep down@40");
    EXPECT_EQ(Sketch(0.002).hold(20, 100).slide(20, 100, 160).hold(20, 400).changes(), "creep up@40");
    EXPECT_EQ(Sketch(0.002).hold(20, 100).slide(20, 100, 160).slide(20, 160, 100).changes(), "creep creep");
    EXPECT_EQ(Sketch(0.002).slide(20, 100, 160).slide(20, 100, 160).changes(), "creep down@20 creep");
}

TEST(ChangeDetection, AMoveWhosePaceChangesIsReportedWhole) {
    const auto reportedRatio = [](const Sketch& sketch) {
        double ratio = 1;
        double previous = 0;
        for (const detection::Segment& segment : sketch.fit().segments) {
            ratio *= segment.stepsIn ? segment.startValue / previous : 1;
            ratio *= segment.creeps ? segment.endValue / segment.startValue : 1;
            previous = segment.endValue;
        }
        return ratio;
    };
    EXPECT_NEAR(reportedRatio(Sketch(0.001).hold(40, 100).slide(60, 100, 200).slide(2, 200, 400).hold(20, 400)), 4,
                0.2);
    EXPECT_NEAR(reportedRatio(Sketch(0.001).hold(40, 100).slide(8, 100, 200).slide(25, 200, 260).hold(5, 260)), 2.6,
                0.2);
    EXPECT_NEAR(reportedRatio(Sketch(0.001).hold(40, 100).slide(8, 100, 200).hold(9, 160)), 1.6, 0.1);
    EXPECT_NEAR(reportedRatio(Sketch(0.001).hold(3, 100).slide(4, 100, 130).hold(30, 260)), 2.6, 0.2);
}

TEST(ChangeDetection, ACreepHasItsEndsAndItsSize) {
    const detection::Fit fit = Sketch().hold(30, 100).slide(40, 100, 115).hold(30, 115).fit();
    ASSERT_EQ(fit.segments.size(), 3);
    EXPECT_NEAR(fit.segments[1].first, 30, 4);
    EXPECT_NEAR(fit.segments[1].last, 69, 4);
    EXPECT_NEAR(fit.segments[1].endValue / fit.segments[1].startValue, 1.15, 0.01);
}

TEST(ChangeDetection, TellsStepsFromCreepsInOneSeries) {
    EXPECT_EQ(Sketch().slide(60, 100, 115).hold(30, 100).changes(), "creep down@60");
    EXPECT_EQ(Sketch().slide(60, 100, 115).slide(60, 115, 100).changes(), "creep creep");
    EXPECT_EQ(Sketch().slide(60, 100, 115).hold(1, 140).changes(), "creep up?@60");
    EXPECT_EQ(Sketch().hold(30, 100).hold(30, 106).hold(30, 112).changes(), "up@30 up@60");
}

Sketch stairs(double noise, unsigned seed, int steps, int nightsEach, double factor) {
    Sketch sketch(noise, seed);
    sketch.hold(20, 100);
    for (int step = 1; step <= steps; ++step)
        sketch.hold(nightsEach, 100 * std::pow(factor, step));
    return sketch;
}

TEST(ChangeDetection, SmallStepsAddUpToOneCreep) {
    for (const double noise : {0.0, 0.0005, 0.002}) {
        for (const int nightsEach : {3, 10, 40}) {
            for (const double factor : {1.015, 0.985, 1.008}) {
                SCOPED_TRACE(testing::Message() << noise << ' ' << nightsEach << ' ' << factor);
                const Sketch sketch = stairs(noise, 1, 6, nightsEach, factor).hold(5, 100 * std::pow(factor, 6));
                EXPECT_EQ(sketch.changes(), "creep");
                const detection::Fit fit = sketch.fit();
                const auto creep = std::ranges::find_if(fit.segments, &detection::Segment::creeps);
                ASSERT_NE(creep, fit.segments.end());
                EXPECT_NEAR(creep->endValue / creep->startValue, std::pow(factor, 6), 0.01);
            }
        }
    }
}

TEST(ChangeDetection, AStairRunsFromTheNightBeforeItsFirstStepToItsLast) {
    const detection::Fit fit = stairs(0.001, 1, 5, 10, 1.015).fit();
    ASSERT_EQ(fit.segments.size(), 3);
    EXPECT_EQ(fit.segments[1].first, 19);
    EXPECT_EQ(fit.segments[1].last, 60);
}

TEST(ChangeDetection, SmallStepsAddUpOnlyWhileTheyGoOneWay) {
    EXPECT_EQ(stairs(0.001, 1, 2, 20, 1.015).changes(), "");
    EXPECT_EQ(Sketch(0.001).alternate(5, 100, 101.5, 15).changes(), "");
    EXPECT_EQ(stairs(0.001, 1, 2, 20, 1.015).hold(20, 102.3).hold(20, 104).hold(20, 105.6).changes(), "creep");
    EXPECT_EQ(stairs(0.001, 1, 4, 20, 1.015).hold(20, 100).changes(), "creep down@100");
    EXPECT_EQ(stairs(0.001, 1, 3, 20, 1.015).hold(20, 103).hold(20, 101.5).hold(20, 100).changes(), "creep creep");
}

TEST(ChangeDetection, AStairKeepsItsWholeSizeWhenOneStepIsLargeEnoughToReport) {
    EXPECT_EQ(stairs(0.001, 1, 2, 20, 1.015).hold(20, 105.5).hold(20, 107).hold(20, 108.6).changes(), "creep");
    EXPECT_EQ(stairs(0.001, 1, 3, 20, 1.025).changes(), "up@20 up@40 up@60");
}

TEST(ChangeDetection, ANearlyConstantValueThatBlowsUpIsAStep) {
    for (const int calm : {2, 4, 10, 200}) {
        for (const double goal : {9000.5, 1e30, 1e-9, -7.0}) {
            Sketch sketch(0);
            sketch.alternate(calm / 2, 2.618281, 2.618282);
            const std::string way = goal > 3 ? "up" : "down";
            EXPECT_EQ(sketch.hold(1, goal).changes(), way + "?@" + std::to_string(calm)) << goal;
            EXPECT_EQ(sketch.hold(2, goal).changes(), way + "@" + std::to_string(calm)) << goal;
            EXPECT_EQ(sketch.hold(50, goal).changes(), way + "@" + std::to_string(calm)) << goal;
        }
    }
}

TEST(ChangeDetection, ADoublingShowsInAShortHistory) {
    for (unsigned seed = 1; seed <= 20; ++seed) {
        for (int nights = 4; nights <= 8; ++nights) {
            for (int first = 2; first < nights; ++first) {
                SCOPED_TRACE(testing::Message() << first << " of " << nights << ", seed " << seed);
                const detection::Fit fit = Sketch(0.04, seed).hold(first, 100).hold(nights - first, 200).fit();
                const detection::Segment& newest = fit.segments.back();
                EXPECT_TRUE(newest.stepsIn);
                EXPECT_NEAR(newest.startValue, 200, 30);
                // A night before it that noise has raised may pass for its first stage.
                EXPECT_TRUE(newest.first == first || newest.first == first - 1);
                EXPECT_EQ(newest.provisional, nights - newest.first < 3);
            }
        }
    }
}

TEST(ChangeDetection, ABriefRunOfNightsThatTheSeriesOftenHasIsNoStep) {
    Sketch restless;
    for (const double odd : {108, 91, 112, 93, 107, 92, 110, 90})
        restless.hold(5, 100).hold(1, odd);
    restless.hold(5, 100);
    EXPECT_EQ(Sketch(restless).hold(4, 108).hold(20, 100).changes(), "");
    EXPECT_EQ(Sketch(restless).hold(4, 140).hold(20, 100).changes(), "up@53 down@57");
    EXPECT_EQ(Sketch(restless).hold(6, 108).changes(), "up@53");
    EXPECT_EQ(Sketch().hold(53, 100).hold(4, 108).hold(20, 100).changes(), "up@53 down@57");
}

TEST(ChangeDetection, AFewNightsOnTheOtherLevelDoNotHideAStep) {
    Sketch sketch;
    sketch.hold(9, 100).hold(1, 107).hold(6, 100).hold(1, 107).hold(5, 100);
    for (int k = 0; k < 3; ++k)
        sketch.hold(18, 107).hold(1, 101);
    EXPECT_EQ(sketch.hold(5, 107).changes(), "up@22");
}

TEST(ChangeDetection, AStepThatMovesBothLevelsIsFoundThoughItIsSmallBesideThem) {
    for (unsigned seed = 1; seed <= 10; ++seed) {
        const Sketch sketch = Sketch(0.005, seed).mix(45, 100, 120, 0.5).mix(45, 105, 126, 0.5);
        EXPECT_EQ(sketch.changes(), "up@45") << seed;
        const detection::Fit fit = sketch.fit();
        EXPECT_NEAR(fit.segments.back().startValue / fit.segments.front().endValue, 1.05, 0.01) << seed;
    }
}

TEST(ChangeDetection, ALongGapAllowsForWandering) {
    EXPECT_EQ(Sketch().hold(30, 100).hold(1, 115).changes(), "up?@30");
    EXPECT_EQ(Sketch().hold(30, 100).pause(80).hold(1, 115).changes(), "");
    EXPECT_EQ(Sketch().hold(30, 100).pause(80).hold(1, 150).changes(), "up?@30");
    EXPECT_EQ(Sketch().hold(30, 100).pause(80).hold(3, 115).changes(), "up@30");
    EXPECT_EQ(Sketch().miss(5).hold(20, 100).miss(10).hold(20, 110).miss(3).changes(), "up@20");
}

TEST(ChangeDetection, RoundedValuesFlickerWithoutAlarm) {
    EXPECT_EQ(Sketch().hold(200, 20.4).roundValues().changes(), "");
    EXPECT_EQ(Sketch().hold(50, 20.4).hold(50, 23.4).roundValues().changes(), "up@50");
}

TEST(ChangeDetection, HandlesZerosAndNegativeValues) {
    EXPECT_EQ(Sketch().hold(30, 0).changes(), "");
    EXPECT_EQ(Sketch().hold(20, 0).hold(20, 5).changes(), "up@20");
    EXPECT_EQ(Sketch().hold(20, -100).hold(20, -110).changes(), "down@20");
    EXPECT_EQ(Sketch().hold(20, 100).hold(1, 0).hold(20, 100).hold(20, 110).changes(), "up@41");
    EXPECT_EQ(Sketch().hold(20, 1e-100).hold(20, 1e100).changes(), "up@20");
}

TEST(ChangeDetection, HandlesTheShortestSeries) {
    for (int nights = 1; nights <= 5; ++nights) {
        EXPECT_EQ(Sketch().hold(nights, 100).changes(), "") << nights;
        EXPECT_EQ(Sketch(0).hold(nights, 100).changes(), "") << nights;
    }
    EXPECT_EQ(Sketch().hold(1, 100).hold(1, 200).changes(), "");
    EXPECT_EQ(Sketch().hold(4, 100).hold(1, 200).changes(), "up?@4");
}

TEST(ChangeDetection, AnyMixOfShapesGivesSegmentsThatTileAndSpellsInOrder) {
    for (unsigned seed = 0; seed < 1000; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 engine(seed);
        const auto oneOf = [&](std::initializer_list<double> choices) {
            return choices.begin()[engine() % choices.size()];
        };
        Sketch sketch(oneOf({0, 0.001, 0.01, 0.05}), seed);
        double level = 100;
        for (auto parts = 1 + engine() % 10; parts > 0; --parts) {
            const auto nights = static_cast<int>(oneOf({1, 2, 3, 8, 12, 25, 70}));
            const double next = level * oneOf({0.985, 1.015, 1.015, 1.025, 1.06, 0.8, 2, 1e6, -1});
            const double share = oneOf({0, 0, 0.2, 0.5, 1});
            if (share == 1)
                sketch.slide(nights, level, next);
            else
                sketch.mix(nights, next, next * oneOf({1.3, 0.5, 0}), share);
            level = next;
        }
        sketch.changes();
        const detection::Fit fit = sketch.fit();
        int previous = 0;
        for (const detection::Alternation& spell : fit.alternations) {
            EXPECT_TRUE(previous < spell.first && spell.first < spell.last && spell.last <= fit.segments.back().last);
            previous = spell.last;
        }
    }
}

TEST(ChangeDetection, LeavesUnusableSeriesWithoutSegments) {
    const std::vector<detection::Night> nights(2);
    const std::vector<detection::Observations> series{
        {0, {}, {}},         {0, {0, 1}, {1, NAN}}, {0, {0, 2}, {1, 1}},
        {0, {1, 0}, {1, 1}}, {0, {0}, {1, 1}},      {0, {0, 1}, {7, 7}},
    };
    std::vector<std::size_t> segments;
    for (const detection::Fit& fit : detection::fitLane(nights, series))
        segments.push_back(fit.segments.size());
    EXPECT_EQ(segments, (std::vector<std::size_t>{0, 0, 0, 0, 0, 1}));
}

} // namespace
} // namespace nightjar::test
