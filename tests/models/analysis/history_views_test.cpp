#include "models/analysis/catalog.h"
#include "models/analysis/failure_span.h"
#include "models/analysis/selector.h"
#include "models/analysis/series.h"
#include "models/analysis/versions.h"
#include "models/core/metric.h"
#include "models/core/statistics.h"
#include "tests/support/synthetic.h"

namespace nightjar::test {

using testing::ElementsAre;
using testing::Field;

TEST(Statistics, QuantilesInterpolate) {
    EXPECT_DOUBLE_EQ(median({4, 1, 3, 2}), 2.5);
    EXPECT_DOUBLE_EQ(quantile({10, 30, 20}, 0.75), 25);
    EXPECT_DOUBLE_EQ(quantile({10, 30, 20}, 1), 30);
    EXPECT_DOUBLE_EQ(robustSigma(std::vector<double>{1, 2, 3, 4, 1000}), 1.4826);
}

TEST(Statistics, WilsonsIntervalMatchesTheTables) {
    using testing::DoubleNear;
    EXPECT_THAT(wilsonInterval(3, 20), testing::Pair(DoubleNear(0.0524, 1e-4), DoubleNear(0.3604, 1e-4)));
    EXPECT_THAT(wilsonInterval(0, 10), testing::Pair(DoubleNear(0, 1e-9), DoubleNear(0.2775, 1e-4)));
}

TEST(Catalog, ListsCellsButNotTheOutageMarker) {
    const History history =
        historyOf({nightWithoutGpus(0, {"gpu_smoke", "race"}), night(1, {row(smokeCell, "pass", 1)})});
    EXPECT_EQ(cellsOf(history.allBuilds()), (QStringList{smokeCell, "race"}));
}

TEST(Catalog, AnEntrysNameServesOnlyWhenItHasOneCell) {
    const QStringList cells{"a::x", "b::x", "b::y"};
    EXPECT_EQ(resolveCell(cells, "a"), "a::x");
    EXPECT_THAT(errorOf([&] { resolveCell(cells, "b"); }), Says("b::x, b::y"));
    const History history =
        historyOf({night(0, {row("a::x", "pass", 1), row("b::x", "pass", 1), row("b::y", "pass", 1)})});
    EXPECT_EQ(CellCatalog(history.allBuilds()).shortName("a::x"), "a");
    EXPECT_EQ(CellCatalog(history.allBuilds()).shortName("b::y"), "b::y");
}

TEST(Series, SkipsAndDeadNightsHaveNoValue) {
    const History history = historyOf(storyNights());
    const Series gate = seriesOf(history.inLane("gate"), inferenceCell, stepTimeMetric);
    ASSERT_EQ(gate.size(), 11U);
    EXPECT_EQ(gate.back().value, std::nullopt);
    EXPECT_EQ(gate.back().result->verdict, Verdict::Skip);
    EXPECT_EQ(baselineOf(gate), 40.25);
    const Series canary = seriesOf(history.inLane("canary"), inferenceCell, stepTimeMetric);
    EXPECT_THAT(canary, ElementsAre(Field(&SeriesPoint::value, 41), Field(&SeriesPoint::result, nullptr)));
}

TEST(Series, CellsThatAreReadTogetherKeepTheirOwnRows) {
    const Json steady = {{"step_time_p50", 2}};
    const History history = historyOf({night(0, {row("a::x", "pass", 2.5, steady)}),
                                       night(1, {row("b::x", "fail", 7), row("a::x", "pass", 30, steady)}),
                                       night(2, {row("b::x", "pass", 8)})});
    const auto isPoint = [](int index, std::optional<double> value, bool startUp) {
        return testing::AllOf(Field(&SeriesPoint::index, index), Field(&SeriesPoint::value, value),
                              testing::ResultOf(
                                  [](const SeriesPoint& point) {
                                      return point.definition != nullptr && point.definition->includesStartUp;
                                  },
                                  startUp));
    };
    std::vector<Series> series(2);
    forEachPoint(history.allBuilds(), {"a::x", "b::x"}, stepTimeMetric,
                 [&](std::size_t cell, const SeriesPoint& point) { series.at(cell).push_back(point); });
    EXPECT_THAT(series[0], ElementsAre(isPoint(0, 2.5, false), isPoint(1, 30, true), isPoint(2, {}, false)));
    EXPECT_THAT(series[1], ElementsAre(isPoint(1, 7, false), isPoint(2, 8, false)));
    EXPECT_FALSE(seriesOf(history.allBuilds(), "a::x", medianStepTimeMetric).at(1).definition->includesStartUp);
}

TEST(Series, OneMissingNightIsAGap) {
    const History history = historyOf({night(0, {}), night(1, {}), night(2, {}), night(4, {}), night(5, {})});
    EXPECT_THAT(followsGap(history.allBuilds()), ElementsAre(false, false, false, true, false));
}

TEST(Versions, GroupInNumericOrderAndLeaveUnknownOut) {
    const History history = historyOf(storyNights());
    const auto version = [](const char* text) { return Field(&VersionGroup::version, text); };
    EXPECT_THAT(groupByVersion(history.allBuilds(), "rocm"),
                ElementsAre(version("7.2.4"), version("7.14.0"), version("10.0.0")));
    EXPECT_THAT(groupByVersion(history.allBuilds(), "torch"), ElementsAre(version("2.10.0"), version("2.13.0")));
}

TEST(Versions, AnUnknownVersionIsNoChange) {
    const History history = historyOf({night(0, {}), night(1, {}, {.rocm = {}, .torch = {}}), night(2, {})});
    EXPECT_EQ(stackSpans(history.allBuilds()).size(), 1U);
    EXPECT_TRUE(propertyChanges(history.builds[0].properties, history.builds[1].properties).empty());
}

TEST(Filter, NarrowsByVersionAndUtcDate) {
    const History history = historyOf(storyNights());
    Filter filter;
    filter.versions["rocm"] = "10.0.0";
    filter.to = QDate(2019, 1, 8);
    EXPECT_EQ(filterBuilds(history, filter).size(), 2U);
}

TEST(Selector, TakesEveryForm) {
    const History history = historyOf(storyNights());
    const auto select = [&](const QString& selector) { return selectBuilds(history, selector, gateLane); };
    EXPECT_EQ(select("latest").back()->label(), "gate 2019-01-21");
    EXPECT_EQ(select("2019-01-04").back()->label(), "gate 2019-01-04");
    EXPECT_EQ(select("canary:2019-01-04").back()->label(), "canary 2019-01-04");
    EXPECT_EQ(select("2019-01-04T03:00:00Z").back()->label(), "gate 2019-01-04");
    EXPECT_EQ(select("canary:2019-01-04T06:00:00.250000+00:00").back()->label(), "canary 2019-01-04");
    EXPECT_EQ(select(shaOfDay(2).left(7)).back()->label(), "gate 2019-01-03");
    EXPECT_EQ(select("rocm=7.2").size(), 6U);
    EXPECT_EQ(select("torch=2.13.0").size(), 5U);
    EXPECT_THAT(errorOf([&] { select("torch=2.1"); }), Says("no gate build matches"));
    EXPECT_THAT(errorOf([&] { select("yesterday"); }), Says("no build selector"));
    EXPECT_THAT(errorOf([&] { select("beta:latest"); }), Says("the lanes are: gate, canary"));
}

TEST(FailureSpan, ASkipNeitherEndsNorStartsAFailure) {
    const auto on = [](int day, const char* verdict) { return night(day, {row(smokeCell, verdict, 1)}); };
    const History history = historyOf({on(0, "fail"), on(1, "pass"), on(2, "fail"), nightWithoutGpus(3, {"gpu_smoke"}),
                                       on(4, "fail"), on(5, "pass")});
    const FailureSpan span = failureSpan(history, history.builds[4], smokeCell);
    EXPECT_EQ(span.lastGood, &history.builds[1]);
    EXPECT_EQ(span.firstBad, &history.builds[2]);
    EXPECT_EQ(span.recovered, &history.builds[5]);
    EXPECT_EQ(span.failingBuilds, 2);
}

} // namespace nightjar::test
