#include "tests/benchmarks/detection/scenarios.h"
#include "tests/benchmarks/detection/score.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace nightjar::test {
namespace {

/// The night of each series' first confirmed step, or -1.
std::vector<int> firstConfirmedSteps(const synthetic::Lane& lane) {
    std::vector<int> nights;
    for (const detection::Fit& fit : detection::fitLane(lane.nights, lane.series)) {
        const auto step = std::ranges::find_if(
            fit.segments, [](const detection::Segment& segment) { return segment.stepsIn && !segment.provisional; });
        nights.push_back(step == fit.segments.end() ? -1 : step->first);
    }
    return nights;
}

TEST(DetectionRates, EveryScenarioMeetsItsBounds) {
    for (const synthetic::Scenario& scenario : synthetic::scenarios()) {
        const synthetic::Score score = synthetic::scoreDetector(scenario.recipe, 500, 6);
        EXPECT_LE(score.falseAlarms, scenario.mostFalseAlarms) << scenario.name;
        EXPECT_GE(score.recall, scenario.leastRecall) << scenario.name;
        // A step that is called a creep is a false creep, so it has the same bound.
        if (scenario.recipe.change != synthetic::ChangeKind::Creep) {
            EXPECT_LE(score.wrongShape, scenario.mostFalseAlarms) << scenario.name;
        }
    }
}

TEST(DetectionRates, ASeriesAloneGainsFromAStackChange) {
    synthetic::Recipe recipe{.change = synthetic::ChangeKind::SharedStep, .size = 0.03, .series = 1};
    const double without = synthetic::scoreDetector(recipe, 1, 400).recall;
    recipe.stackEvery = recipe.nights;
    const double with = synthetic::scoreDetector(recipe, 1, 400).recall;
    EXPECT_GE(with, 0.9);
    EXPECT_GT(with, without + 0.05);
}

TEST(DetectionRates, ASharedStepHasOneNight) {
    const synthetic::Recipe recipe{.change = synthetic::ChangeKind::SharedStep, .size = 0.04, .series = 16};
    EXPECT_GE(synthetic::scoreDetector(recipe, 1, 20).exact, 0.97);
}

TEST(DetectionRates, MetricsOfACellAgreeOnTheNight) {
    const std::vector<int> nights = firstConfirmedSteps(
        synthetic::makeLane({.change = synthetic::ChangeKind::ScatteredStep, .size = 0.05, .metricsPerCell = 3}, 1));
    int agreeing = 0;
    for (auto cell = nights.begin(); cell != nights.end(); cell += 3)
        agreeing += *cell >= 0 && std::set(cell, cell + 3).size() == 1;
    EXPECT_GE(agreeing, 90) << "of 100 cells";
}

TEST(DetectionRates, CorrelatedSeriesKeepTheirOwnNoiseAmongIndependentOnes) {
    synthetic::Lane lane = synthetic::makeLane({}, 1);
    for (auto series : synthetic::makeLane({.noise = synthetic::NoiseKind::Autocorrelated}, 2).series) {
        series.cell = static_cast<int>(lane.series.size());
        lane.series.push_back(std::move(series));
    }
    const std::vector<detection::Fit> fits = detection::fitLane(lane.nights, lane.series);
    const auto meanOf = [](std::span<const detection::Fit> half, double detection::Fit::* member) {
        double sum = 0;
        for (const detection::Fit& fit : half)
            sum += fit.*member;
        return sum / static_cast<double>(half.size());
    };
    EXPECT_NEAR(meanOf(fits, &detection::Fit::noise), 0.02, 0.001);
    EXPECT_LT(meanOf(std::span(fits).first(300), &detection::Fit::autocorrelation), 0.1);
    EXPECT_NEAR(meanOf(std::span(fits).last(300), &detection::Fit::autocorrelation), 0.5, 0.1);
}

} // namespace
} // namespace nightjar::test
