#include "models/analysis/significance.h"
#include "tests/support/synthetic.h"

#include <random>

namespace nightjar::test {
namespace {

MetricComparison rowFor(const Comparison& comparison, const QString& metric, const QString& cell = inferenceCell) {
    for (const MetricComparison& compared : comparison.metrics) {
        if (compared.metric == metric && compared.cell == cell)
            return compared;
    }
    throw std::runtime_error("no row for " + metric.toStdString());
}

} // namespace

TEST(CriticalT, MatchesTheTables) {
    EXPECT_NEAR(criticalT(0.05, 5), 2.571, 0.02);
    EXPECT_NEAR(criticalT(0.01, 10), 3.169, 0.02);
    EXPECT_NEAR(criticalT(0.001, 30), 3.646, 0.02);
}

TEST(Compare, JudgesVersionsAgainstTheSeriesOwnNoise) {
    const AnalysisPtr analysis = analysisOf(storyNights());
    const Comparison comparison = compare(*analysis, "rocm=7.2.4", "rocm=10.0.0", gateLane);
    const MetricComparison step = rowFor(comparison, stepTimeMetric);
    EXPECT_EQ(step.judgement, Judgement::Worse);
    EXPECT_EQ(step.before, 40.25);
    EXPECT_EQ(step.after, 50.125);
    EXPECT_THAT(step.interval,
                testing::Optional(testing::Pair(testing::DoubleNear(22, 2), testing::DoubleNear(27, 2))));
    EXPECT_EQ(rowFor(comparison, "tokens_per_sec").judgement, Judgement::Worse);
    EXPECT_EQ(rowFor(comparison, "logits_checksum").judgement, Judgement::Same);
    EXPECT_EQ(rowFor(comparison, stepTimeMetric, smokeCell).judgement, Judgement::Same);
    EXPECT_EQ(rowFor(compare(*analysis, "rocm=10", "rocm=7", gateLane), stepTimeMetric).judgement, Judgement::Better);
}

TEST(Compare, TheGateAgainstTheCanary) {
    const AnalysisPtr analysis = analysisOf(storyNights());
    const Comparison comparison = compare(*analysis, "2019-01-04", "canary:2019-01-04", gateLane);
    EXPECT_EQ(rowFor(comparison, "logits_checksum").judgement, Judgement::Changed);
    ASSERT_EQ(comparison.flips.size(), 1U);
    EXPECT_EQ(comparison.flips[0].text(), "pass → fail");
    const Comparison dead = compare(*analysis, "2019-01-04", "canary:latest", gateLane);
    EXPECT_TRUE(dead.metrics.empty());
    EXPECT_EQ(dead.oneSided.size(), 2U);
}

TEST(Compare, IsUnclearWithoutHistoryOrUnderAnotherSetup) {
    EXPECT_EQ(rowFor(compare(*analysisOf(nightsTaking({10, 20})), "2019-01-01", "latest", gateLane), stepTimeMetric)
                  .judgement,
              Judgement::Unclear);
    std::vector<Json> nights = nightsTaking(levels({{10, 10}, {10, 20}}));
    for (std::size_t i = 0; i < nights.size(); ++i)
        nights[i]["entries"][0]["metrics"]["summary"]["batch_size"] = i < 10 ? 4 : 8;
    const Comparison comparison = compare(*analysisOf(nights), "2019-01-01", "latest", gateLane);
    EXPECT_EQ(rowFor(comparison, stepTimeMetric).judgement, Judgement::Unclear);
    EXPECT_EQ(rowFor(comparison, "batch_size").judgement, Judgement::Changed);
}

TEST(Compare, ScalingIsTheTwoGpuStepOverTheEightGpuOne) {
    const auto training = [](const char* cell, double p50) {
        return row(cell, "pass", 1400, {{"step_time_p50", p50}});
    };
    const AnalysisPtr analysis = analysisOf({night(0, {training("ddp::a", 1.5), training("ddp_8gpu::a", 2)})});
    const std::vector<Scaling> scaling = compare(*analysis, "latest", "latest", gateLane).scaling;
    ASSERT_EQ(scaling.size(), 1U);
    EXPECT_EQ(scaling[0].after, 0.75);
}

TEST(Compare, NoiseAloneSeldomMakesAnythingWorseOrBetter) {
    std::mt19937 random(6);
    std::normal_distribution<double> noise(1, 0.02);
    std::vector<Json> nights;
    for (int day = 0; day < 60; ++day) {
        std::vector<Json> rows(30);
        for (std::size_t cell = 0; cell < rows.size(); ++cell)
            rows[cell] = row(QString("e%1::c").arg(cell), "pass", 10 * noise(random));
        nights.push_back(night(day, rows));
    }
    const AnalysisPtr analysis = analysisOf(nights);
    int alarms = 0;
    for (int day = 0; day < 60; day += 2) {
        for (const MetricComparison& compared : compare(*analysis, shaOfDay(day), shaOfDay(day + 1), gateLane).metrics)
            alarms += compared.judgement == Judgement::Worse || compared.judgement == Judgement::Better ? 1 : 0;
    }
    // 5% of 30 comparisons is 1.5; judging each row by itself would give about 45.
    EXPECT_LE(alarms, 4);
}

} // namespace nightjar::test
