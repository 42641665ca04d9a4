#include "models/analysis/significance.h"
#include "tests/support/testing.h"

#include <random>

namespace nightjar::test {
namespace {

std::optional<Judgement> judgementIn(const std::optional<MetricComparison>& row) {
    return row ? std::optional(row->judgement) : std::nullopt;
}

} // namespace

TEST(Significance, CriticalTIsExactAlsoWithFewDegrees) {
    EXPECT_NEAR(criticalT(0.05, 1), 12.706, 0.001);
    EXPECT_NEAR(criticalT(0.05, 2), 4.303, 0.001);
    EXPECT_NEAR(criticalT(0.001, 4), 8.610, 0.001);
}

TEST(Significance, RepeatsAreTheSameOnlyWithinANarrowInterval) {
    const std::vector<double> steady{10, 10.05, 9.95};
    EXPECT_EQ(judgementIn(compareRepeats(steady, steady, Direction::Lower)), Judgement::Same);
    EXPECT_EQ(judgementIn(compareRepeats(steady, {11, 11.05, 10.95}, Direction::Lower)), Judgement::Worse);
    EXPECT_EQ(judgementIn(compareRepeats(steady, {11, 11.05, 10.95}, Direction::Higher)), Judgement::Better);
    EXPECT_EQ(judgementIn(compareRepeats(steady, {9, 10, 11}, Direction::Lower)), Judgement::Unclear);
    EXPECT_FALSE(compareRepeats(steady, {10, 10}, Direction::Lower));
    EXPECT_FALSE(compareRepeats(steady, {10, 10, std::nan("")}, Direction::Lower));
}

TEST(Significance, RepeatsOfOneThingDifferAtMostAboutOneTimeInTwenty) {
    std::mt19937 random(3);
    std::lognormal_distribution noisy(0.0, 0.1);
    const auto draw = [&] {
        return std::vector{noisy(random), noisy(random), noisy(random), noisy(random), noisy(random)};
    };
    int alarms = 0;
    for (int round = 0; round < 2000; ++round) {
        const auto judgement = judgementIn(compareRepeats(draw(), draw(), Direction::Lower));
        alarms += judgement == Judgement::Worse || judgement == Judgement::Better ? 1 : 0;
    }
    EXPECT_LT(alarms, 130); // 100 are expected, give or take 10
}

TEST(Significance, OneRunMustBeFarOffTheUsualOnes) {
    EXPECT_EQ(judgementIn(compareWithUsual({10, 10, 10, 10, 10}, 10.9, Direction::Lower)), Judgement::Same);
    EXPECT_EQ(judgementIn(compareWithUsual({10, 10.1, 9.9, 10.2, 30}, 13, Direction::Lower)), Judgement::Worse);
    EXPECT_EQ(judgementIn(compareWithUsual({8, 9, 10, 11, 12}, 13, Direction::Lower)), Judgement::Unclear);
    EXPECT_EQ(judgementIn(compareWithUsual({10, 11}, 20, Direction::Lower)), Judgement::Unclear);
    EXPECT_EQ(judgementIn(compareWithUsual({10, 11}, 23, Direction::Lower)), Judgement::Worse);
}

} // namespace nightjar::test
