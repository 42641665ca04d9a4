#include "models/analysis/comparison.h"
#include "tests/support/findings_fixture.h"

#include <cmath>

// What a careful engineer would call wrong on seeing the chart, and what only looks so.
namespace nightjar::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// 24 nights of one metric.
Judged nightsOf(const char* metric, const std::function<Json(int)>& value) {
    return Judged(nightsWith(24, [&](int day) { return Json{{metric, value(day)}}; }));
}

MetricComparison firstAgainstLast(const Judged& judged, const QString& metric) {
    const auto rows = compare(*judged.analysis, "2019-01-01", "latest", {}).metrics;
    return rows.at(std::ranges::find(rows, metric, &MetricComparison::metric) - rows.begin());
}

} // namespace

TEST(OddValues, OneThatIsNotFiniteOrATimeOfZeroFailsFromItsFirstNight) {
    for (const auto& [metric, broken] :
         {std::pair<const char*, Json>{"loss", "NaN"}, {"latency_ms", "Infinity"}, {"latency_ms", 0}}) {
        const Judged judged = nightsOf(metric, [&](int day) { return day == 23 ? broken : Json(around(7, day)); });
        EXPECT_THAT(judged.findings(), ElementsAre("invalid_value day 23 active")) << broken;
        EXPECT_FALSE(judged.passes());
        EXPECT_EQ(firstAgainstLast(judged, metric).judgement, Judgement::Worse);
    }
    const Judged once = nightsOf("loss", [](int day) { return day == 10 ? Json("NaN") : Json(6.5); });
    EXPECT_THAT(once.findings(), ElementsAre("invalid_value day 10 recovered"));
    EXPECT_TRUE(once.passes());
}

TEST(OddValues, ATimeThatIsUsuallyZeroAndAnUnknownThatNeverWasANumberAreFine) {
    EXPECT_THAT(nightsOf("gc_time_ms", [](int) { return 0; }).findings(), IsEmpty());
    EXPECT_THAT(nightsOf("skewness", [](int) { return "NaN"; }).findings(), IsEmpty());
}

TEST(OddValues, AMetricThatVanishesIsMissingUnlessItCameAndWent) {
    const Judged gone = nightsOf("latency_ms", [](int day) { return day < 20 ? Json(around(7, day)) : Json(); });
    EXPECT_THAT(gone.findings(), ElementsAre("missing day 20 active"));
    EXPECT_THAT(gone.words(), Says("latency_ms went missing in a"));
    EXPECT_FALSE(gone.passes());
    EXPECT_EQ(firstAgainstLast(gone, "latency_ms").judgement, Judgement::OneSided);
    EXPECT_TRUE(nightsOf("latency_ms", [](int day) { return day % 3 == 1 ? Json(around(7, day)) : Json(); }).passes());
}

TEST(OddValues, ARenamedMetricGoesOnInItsNewUnit) {
    const auto renamedTo = [](double microseconds) {
        return Judged(nightsWith(24, [=](int day) {
            return day < 18 ? Json{{"latency_ms", around(2, day)}} : Json{{"latency_us", around(microseconds, day)}};
        }));
    };
    EXPECT_THAT(renamedTo(2000).findings(), IsEmpty());
    EXPECT_THAT(renamedTo(3000).findings(), ElementsAre("regression day 18 active"));
    EXPECT_THAT(renamedTo(3000).words(), Says("latency_us rose 51% in a (1,997 → 3,006 µs)"));
}

TEST(OddValues, ACounterThatGrowsOrAppearsAboveZeroRegresses) {
    const QString finding = "regression day 21 active";
    EXPECT_THAT(nightsOf("mismatches", [](int day) { return day < 21 ? 3 : 300; }).findings(), ElementsAre(finding));
    EXPECT_THAT(nightsOf("mismatches", [](int day) { return day < 21 ? 2 + day % 3 : 40; }).findings(),
                ElementsAre(finding));
    EXPECT_THAT(nightsOf("mismatches", [](int day) { return day < 21 ? Json() : Json(5); }).findings(),
                ElementsAre(finding));
    EXPECT_THAT(nightsOf("mismatches", [](int day) { return 2 + day * 7 % 4; }).findings(), IsEmpty());
}

TEST(OddValues, TimingsBesideFailedRequestsAreNoImprovement) {
    const Judged judged(nightsWith(24, [](int day) {
        return Json{{"latency_ms", around(day < 18 ? 50 : 5, day)}, {"failed_requests", day < 18 ? 0 : 90}};
    }));
    EXPECT_THAT(judged.findings(), ElementsAre("regression day 18 active"));
    EXPECT_EQ(firstAgainstLast(judged, "latency_ms").judgement, Judgement::Unclear);
}

TEST(OddValues, ALossThatWobblesInItsLastDigitDriftsWhenItJumps) {
    const auto jumpingTo = [](double after) {
        return nightsOf("final_loss", [=](int day) { return (day < 23 ? 6.9 : after) + 1e-6 * (day * 5 % 3); });
    };
    EXPECT_THAT(jumpingTo(6.9).findings(), IsEmpty());
    for (const double after : {6.91, 9000.0})
        EXPECT_THAT(jumpingTo(after).findings(), ElementsAre("numeric_drift day 23 active"));
}

TEST(OddValues, CopiesOfAnEarlierNightAreNoFreshResult) {
    for (const int original : {18, 9}) {
        const Judged judged = nightsOf("latency_ms", [=](int day) { return around(7, day > 18 ? original : day); });
        EXPECT_THAT(judged.findings(), ElementsAre("repeated day 19 active"));
        EXPECT_FALSE(judged.passes());
    }
    EXPECT_THAT(nightsOf("latency_ms", [](int day) { return std::round(around(130, day)); }).findings(), IsEmpty());
    EXPECT_THAT(nightsOf("latency_ms", [](int day) { return around(7, day % 5); }).findings(), IsEmpty());
}

TEST(OddValues, AShortSpellIsOneFindingAndOver) {
    for (const double level : {7.0, 14.0}) {
        const Judged judged(nightsWith(
            40, [=](int day) { return Json{{"latency_ms", around(day >= 20 && day < 26 ? level : 10, day)}}; }));
        EXPECT_THAT(judged.findings(),
                    ElementsAre(level < 10 ? "improvement day 20 reverted" : "regression day 20 recovered"));
        EXPECT_TRUE(judged.passes());
    }
}

TEST(OddValues, AStepOfUnknownDirectionIsAChangeEitherWay) {
    for (const double after : {7.0, 14.0}) {
        const Judged judged = nightsOf("widgets", [=](int day) { return around(day < 18 ? 10 : after, day); });
        EXPECT_THAT(judged.findings(), ElementsAre("change day 18 active"));
        EXPECT_THAT(judged.words(), Says("nightjar direction"));
        EXPECT_FALSE(judged.passes());
        EXPECT_EQ(firstAgainstLast(judged, "widgets").judgement, Judgement::Changed);
    }
}

TEST(OddValues, OtherWorkIsAChangeOfSetUpButAValueThatVariesNightlyHidesNothing) {
    const auto doubling = [](const std::function<int(int)>& batch) {
        return Judged(nightsWith(24, [&](int day) {
            return Json{{"batch_size", batch(day)}, {"latency_ms", around(day < 18 ? 5 : 10, day)}};
        }));
    };
    const Judged otherWork = doubling([](int day) { return day < 18 ? 8 : 16; });
    EXPECT_THAT(otherWork.findings(), ElementsAre("setup_change day 18 active"));
    EXPECT_TRUE(otherWork.passes());
    EXPECT_THAT(doubling([](int day) { return 1000 + day * 7 % 5; }).findings(),
                ElementsAre("regression day 18 active"));
}

} // namespace nightjar::test
