#include "models/analysis/detection/change_detection.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace nightjar::test {
namespace {

/// Builds one series from runs of nights, and says what the detector reports in it.
class Sketch {
public:
    explicit Sketch(double noise = 0.01, unsigned seed = 1) : m_noise(noise), m_engine(seed) {}

    Sketch& hold(int nights, double value) { return slide(nights, value, value); }

    Sketch& slide(int nights, double from, double to) {
        for (int k = 1; k <= nights; ++k) {
            m_series.nights.push_back(static_cast<int>(m_nights.size()));
            m_series.values.push_back(std::lerp(from, to, 1.0 * k / nights) * (1 + m_noise * m_normal(m_engine)));
            miss(1);
        }
        return *this;
    }

    /// One night without noise.
    Sketch& exactly(double value) {
        hold(1, value).m_series.values.back() = value;
        return *this;
    }

    /// Nights of the lane on which this series has no value.
    Sketch& miss(int nights) {
        for (int k = 0; k < nights; ++k)
            m_nights.push_back({m_day++, false});
        return *this;
    }

    /// Days without a night.
    Sketch& pause(int days) {
        m_day += days;
        return *this;
    }

    Sketch& roundValues() {
        for (double& value : m_series.values)
            value = std::round(value);
        return *this;
    }

    detection::Fit fit() const { return detection::fitLane(m_nights, std::span(&m_series, 1)).front(); }

    /// For example "up@30 creep down?@59", where "?" is provisional. It also checks that the segments tile the series.
    std::string changes() const {
        std::string text;
        detection::Segment previous{.last = -1};
        for (const detection::Segment& segment : fit().segments) {
            EXPECT_EQ(segment.first, previous.last + 1);
            EXPECT_LE(segment.first, segment.last);
            EXPECT_TRUE(std::isfinite(segment.startValue) && std::isfinite(segment.endValue));
            if (segment.stepsIn) {
                text += segment.startValue > previous.endValue ? " up" : " down";
                text += (segment.provisional ? "?@" : "@") + std::to_string(segment.first);
            }
            text += segment.creeps ? " creep" : "";
            previous = segment;
        }
        EXPECT_EQ(previous.last + 1, std::ssize(m_series.values));
        return text.empty() ? text : text.substr(1);
    }

private:
    double m_noise;
    double m_day = 0;
    std::mt19937 m_engine;
    std::normal_distribution<> m_normal;
    std::vector<detection::Night> m_nights;
    detection::Observations m_series;
};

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
