#include "models/analysis/analysis.h"
#include "models/experiments/judge.h"
#include "models/experiments/local_baseline.h"
#include "tests/support/synthetic.h"

namespace nightjar::test {
namespace {

struct SyntheticRun {
    int day = 100;
    const char* vendor = "nvidia";
    const char* scale = "full";
    QString fault{};
    QString inject{};
    double checksum = 777;
    double stepMs = 10;

    Json report() const {
        Json result = row(inferenceCell, fault.isEmpty() ? "pass" : "fail", stepMs, {{"logits_checksum", checksum}});
        result["local"] = {{"scale", scale}, {"ranks", 1}, {"fault", fault}};
        Json json = night(day, {result}, {.lane = localLane, .rocm = {}, .torch = {}});
        json["local"] = {
            {"vendor", vendor}, {"backend", vendor}, {"device", vendor}, {"seed", 1234}, {"inject", inject}};
        return json;
    }
};

Reproduction judged(const Json& nightlyRow, const SyntheticRun& run, const std::vector<SyntheticRun>& earlier = {}) {
    std::vector<Json> reports;
    reports.reserve(earlier.size());
    for (const SyntheticRun& other : earlier)
        reports.push_back(other.report());
    const Build nightly = buildOf(night(0, {nightlyRow}));
    return judgeRun(historyOf(reports), planRun(RunnerProgram(), &nightly, inferenceCell, {}), buildOf(run.report()));
}

Json hangRow() {
    return wholeEntryRow("inference_offline", "fail", "timed out (1800s)", "timeout");
}

Json slowRow() {
    Json slow = row(inferenceCell, "fail", 60);
    slow["deltas"]["mean_step_time_ms"] = {{"observed", 60.0}, {"max", 50.0}};
    return slow;
}

} // namespace

TEST(Judge, AFailedTrialIsReproducedOnlyByTheSameKindOfFault) {
    EXPECT_EQ(judged(hangRow(), {.fault = "hang"}).outcome, Outcome::Reproduced);
    EXPECT_EQ(judged(hangRow(), {.fault = "crash"}).outcome, Outcome::Inconclusive);
    EXPECT_EQ(judged(row(inferenceCell, "fail", 0), {.fault = "error"}).outcome, Outcome::Inconclusive);
}

TEST(Judge, ACleanRunCountsOnlyOnTheSameVendorAtFullScale) {
    EXPECT_EQ(judged(hangRow(), {.vendor = "amd"}).outcome, Outcome::NotReproduced);
    EXPECT_EQ(judged(hangRow(), {.vendor = "amd", .scale = "small"}).outcome, Outcome::Inconclusive);
    EXPECT_EQ(judged(hangRow(), {.vendor = "nvidia"}).outcome, Outcome::Inconclusive);
    EXPECT_EQ(judged(hangRow(), {.vendor = "cpu"}).outcome, Outcome::Inconclusive);
}

TEST(Judge, AnInjectedFaultReproducesNothing) {
    EXPECT_EQ(judged(hangRow(), {.fault = "hang", .inject = "hang"}).outcome, Outcome::Inconclusive);
}

TEST(Judge, BitsAreComparedWithThisDevicesOwnRunsOnly) {
    const auto outcome = [](const SyntheticRun& earlier) {
        return judged(checksumFailureRow(), {}, {earlier}).outcome;
    };
    EXPECT_EQ(judged(checksumFailureRow(), {.checksum = 12345679}).outcome, Outcome::Inconclusive);
    EXPECT_EQ(outcome({.day = 1}), Outcome::Inconclusive);
    EXPECT_EQ(outcome({.day = 1, .checksum = 778}), Outcome::Reproduced);
    EXPECT_EQ(outcome({.day = 1, .vendor = "cpu", .checksum = 778}), Outcome::Inconclusive);
    EXPECT_EQ(outcome({.day = 1, .scale = "small", .checksum = 778}), Outcome::Inconclusive);
    EXPECT_EQ(outcome({.day = 1, .inject = "slow", .checksum = 778}), Outcome::Inconclusive);
}

TEST(LocalBaseline, StartsAnewAtTheRunThatTheUserAccepts) {
    History history = historyOf({SyntheticRun{.day = 1}.report(), SyntheticRun{.day = 2, .checksum = 778}.report()});
    const auto baselineBits = [&] {
        return localBaseline(history, buildOf(SyntheticRun().report()), inferenceCell).at(0)->value("logits_checksum");
    };
    EXPECT_EQ(baselineBits(), 777);
    history.annotations.apply(BaselineEdit{inferenceCell, history.builds[1].generatedAt});
    EXPECT_EQ(baselineBits(), 778);
}

TEST(RunPlan, AnAbRunAlternatesSoThatDriftFavoursNeitherSide) {
    const RunPlan plan = planRun(RunnerProgram(), nullptr, inferenceCell, {.second = Environment(), .rounds = 4});
    QString order;
    for (const Environment* environment : plan.schedule())
        order += environment == &plan.options.environment ? 'A' : 'B';
    EXPECT_EQ(order, "ABBAABBA");
}

TEST(Judge, ASlowdownNeedsALocalBaselineAndMustExceedItsNoise) {
    std::vector<SyntheticRun> earlier;
    for (int day = 1; day <= 5; ++day)
        earlier.push_back({.day = day, .stepMs = 10 + 0.1 * day});
    EXPECT_EQ(judged(slowRow(), {.stepMs = 14}, earlier).outcome, Outcome::Reproduced);
    EXPECT_EQ(judged(slowRow(), {.stepMs = 10.8}, earlier).outcome, Outcome::Inconclusive);
    EXPECT_EQ(judged(slowRow(), {.stepMs = 5000}).outcome, Outcome::Inconclusive);
}

TEST(Judge, ASlowdownGoesTheWayThatTheUserCallsWorse) {
    std::vector<Json> reports;
    reports.reserve(25);
    for (int day = 0; day < 20; ++day)
        reports.push_back(night(day, {row(inferenceCell, "pass", (day < 12 ? 60 : 40) + 0.1 * (day % 3))}));
    for (int day = 31; day <= 35; ++day)
        reports.push_back(SyntheticRun{.day = day, .stepMs = 7 + 0.1 * day}.report());
    auto history = std::make_shared<History>(historyOf(reports));
    history->annotations.apply(DirectionEdit{stepTimeMetric, Direction::Higher});
    const AnalysisPtr analysis = analyse(history);
    ASSERT_EQ(analysis->findings.at(0).kind, FindingKind::Regression);
    const RunPlan plan = planRun(RunnerProgram(), analysis->findings.at(0), {});
    EXPECT_EQ(judgeRun(*history, plan, buildOf(SyntheticRun{.stepMs = 6}.report())).outcome, Outcome::Reproduced);
    EXPECT_EQ(judgeRun(*history, plan, buildOf(SyntheticRun{.stepMs = 14}.report())).outcome, Outcome::Inconclusive);
}

TEST(Judge, AHealthyCellIsAlwaysInconclusiveAndTheDifferencesAreListed) {
    const Reproduction run = judged(row(inferenceCell, "pass", 40), {.scale = "small", .fault = "crash"});
    EXPECT_EQ(run.outcome, Outcome::Inconclusive);
    EXPECT_THAT(run.differences.join('\n'),
                testing::AllOf(Says("without PyTorch"), Says("ROCm 7.2.4"), Says("Scale: small")));
}

TEST(RunPlan, RefusesAnOutageAndACellThatTheRunnerLacks) {
    const Build outage = buildOf(nightWithoutGpus(0, {"inference_offline"}));
    EXPECT_THAT(errorOf([&] { planRun(RunnerProgram(), &outage, inferenceCell, {}); }), Says("nothing to reproduce"));
    EXPECT_THAT(errorOf([] { planRun(RunnerProgram(), nullptr, "--out=x::y", {}); }), Says("no native version"));
}

} // namespace nightjar::test
