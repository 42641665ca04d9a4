#include "models/report/finding_text.h"
#include "tests/support/synthetic.h"

namespace nightjar::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;

/// "regression 2019-01-21 active", in order of urgency.
QStringList outline(const std::vector<Json>& nights) {
    const AnalysisPtr analysis = analysisOf(nights);
    QStringList lines;
    for (const Finding& finding : analysis->findings)
        lines << nameOf(finding.kind) + ' ' + dateText(finding.episode.firstSeen->generatedAt) + ' ' +
                     activityText(finding);
    return lines;
}

QString wordsOfFirst(const std::vector<Json>& nights, FindingKind kind) {
    const AnalysisPtr analysis = analysisOf(nights);
    const auto found = std::ranges::find(analysis->findings, kind, &Finding::kind);
    return found == analysis->findings.end()
               ? QString()
               : headlineOf(*analysis, *found) + ". " + sentencesOf(*analysis, *found).join(' ');
}

/// A night for each letter: pass, fail, skip, or '-' for no row. Another cell always passes.
std::vector<Json> nightsWithVerdicts(std::string_view letters) {
    std::vector<Json> nights;
    for (const char letter : letters) {
        std::vector<Json> rows{row(smokeCell, "pass", 5)};
        if (letter == 's')
            rows.push_back(wholeEntryRow("inference_offline", "skip", "needs 8 GPU(s), have 1"));
        else if (letter != '-')
            rows.push_back(letter == 'p' ? row(inferenceCell, "pass", 40) : row(inferenceCell, "fail", 0));
        nights.push_back(night(static_cast<int>(nights.size()), rows));
    }
    return nights;
}

std::vector<Json> nightsReporting(const char* metric, const std::vector<double>& values) {
    std::vector<Json> nights = nightsTaking(std::vector<double>(values.size(), 40));
    for (std::size_t i = 0; i < values.size(); ++i)
        nights[i]["entries"][0]["metrics"]["summary"][metric] = values[i];
    return nights;
}

void moveToNewStack(std::vector<Json>& nights, std::size_t from) {
    for (Json& report : std::span(nights).subspan(from))
        report["build"].update({{"rocm", "10.0.0"}, {"torch", "2.13.0+rocm10.0.0"}});
}

} // namespace

TEST(Findings, AQuietHistoryHasNone) {
    EXPECT_THAT(outline(nightsTaking(levels({{40, 10}}))), IsEmpty());
}

TEST(Findings, AJumpIsProvisionalThenConfirmedOrWithdrawn) {
    EXPECT_THAT(outline(nightsTaking(levels({{20, 10}, {1, 13}}))), ElementsAre("regression 2019-01-21 provisional"));
    EXPECT_THAT(outline(nightsTaking(levels({{20, 10}, {4, 13}}))), ElementsAre("regression 2019-01-21 active"));
    EXPECT_THAT(outline(nightsTaking(levels({{20, 10}, {1, 13}, {1, 10}}))), IsEmpty());
}

TEST(Findings, ARegressionIsOverOnlyWhenItIsGivenBack) {
    EXPECT_THAT(outline(nightsTaking(levels({{10, 10}, {20, 13}, {10, 10}}))),
                ElementsAre("improvement 2019-01-31 active", "regression 2019-01-11 recovered"));
    EXPECT_THAT(outline(nightsTaking(levels({{10, 10}, {10, 13}, {10, 11.5}}))),
                ElementsAre("regression 2019-01-11 active", "improvement 2019-01-21 active"));
}

TEST(Findings, WhatRemainsOfARegressionKeepsItActiveAndIsStated) {
    const std::vector<Json> nights = nightsTaking(levels({{10, 100}, {10, 150}, {10, 110}}));
    EXPECT_THAT(outline(nights), testing::Contains("regression 2019-01-11 active"));
    EXPECT_THAT(wordsOfFirst(nights, FindingKind::Regression), Says("is now at 109.9 ms (+9.9% from before)"));
}

TEST(Findings, TwoDriftsAreBothOverWhenTheFirstValueReturns) {
    EXPECT_THAT(outline(nightsReporting("final_loss", levels({{5, 2.5}, {5, 2.6}, {5, 2.7}, {5, 2.5}}))),
                ElementsAre("numeric_drift 2019-01-11 recovered", "numeric_drift 2019-01-06 recovered"));
}

TEST(FindingText, OneCellsGapIsNotEveryCells) {
    const Json skip = wholeEntryRow("gpu_smoke", "skip", "no GPU");
    const std::vector<Json> nights{night(0, {row(smokeCell, "pass", 5), row(inferenceCell, "pass", 5)}),
                                   night(1, {skip, row(inferenceCell, "pass", 5)}),
                                   night(2, {row(smokeCell, "fail", 0), row(inferenceCell, "fail", 0)})};
    EXPECT_THAT(
        wordsOfFirst(nights, FindingKind::Failure),
        AllOf(Says("last good 2019-01-02"), Says("In gpu_smoke it may be older: last known good on 2019-01-01")));
}

TEST(Findings, ASlowRiseIsOneCreep) {
    std::vector<double> values = levels({{80, 10}});
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] += 0.02 * static_cast<double>(i);
    EXPECT_THAT(outline(nightsTaking(values)), ElementsAre(Says("creep")));
    EXPECT_THAT(wordsOfFirst(nightsTaking(values), FindingKind::Creep), AllOf(Says("crept up 1"), Says("Gradually")));
}

TEST(Findings, AChangedSetupBreaksTheSeries) {
    for (const char* key : {"/entries/0/metrics/summary/batch_size", "/entries/0/metrics/step_time_source"}) {
        std::vector<Json> nights = nightsTaking(levels({{10, 10}, {10, 20}}));
        for (std::size_t i = 0; i < nights.size(); ++i)
            nights[i][Json::json_pointer(key)] = i < 10 ? "4" : "8";
        const bool isOfWork = QString(key).endsWith("batch_size");
        EXPECT_EQ(outline(nights), isOfWork ? QStringList("setup_change 2019-01-11 active") : QStringList()) << key;
    }
}

TEST(Findings, DriftNeedsAValueThatWasConstant) {
    EXPECT_THAT(outline(nightsReporting("final_loss", levels({{8, 2.5}, {1, 2.5000001}}))),
                ElementsAre("numeric_drift 2019-01-09 active"));
    EXPECT_THAT(outline(nightsReporting("checksum", levels({{8, 7}, {4, 9}, {4, 7}}))),
                ElementsAre("numeric_drift 2019-01-09 recovered"));
    EXPECT_THAT(outline(nightsReporting("final_loss", {1, 2, 2, 1, 2, 1, 1, 1, 2, 1, 2, 2, 2, 1, 2})), IsEmpty());
    EXPECT_THAT(
        wordsOfFirst(nightsReporting("final_loss", levels({{8, 2.5}, {1, 2.5000029}})), FindingKind::NumericDrift),
        Says("2.5 → 2.5000029 nats, +2.9e-06"));
}

TEST(Findings, AFaultCounterLeavingZeroIsARegression) {
    EXPECT_THAT(outline(nightsReporting("layer_checksum_mismatches", {0, 0, 3, 1})),
                ElementsAre("regression 2019-01-03 active"));
}

TEST(Findings, ASkipIsNoRecovery) {
    EXPECT_THAT(outline(nightsWithVerdicts("ppffss")),
                ElementsAre("failure 2019-01-03 active", "missing 2019-01-05 active"));
    EXPECT_THAT(wordsOfFirst(nightsWithVerdicts("ppffss"), FindingKind::Failure),
                Says("Not measured since 2019-01-04."));
    EXPECT_THAT(outline(nightsWithVerdicts("ppffp")), ElementsAre("failure 2019-01-03 recovered"));
}

TEST(Findings, ACellIsMissingOnlyAfterItHasRun) {
    EXPECT_THAT(outline(nightsWithVerdicts("-spp")), IsEmpty());
    EXPECT_THAT(outline(nightsWithVerdicts("pp--p")), ElementsAre("missing 2019-01-03 recovered"));
}

TEST(Findings, RepeatedBriefFailuresAreOneFlakyCell) {
    EXPECT_THAT(outline(nightsWithVerdicts("pfppfpppfpp")), ElementsAre("flaky 2019-01-02 active"));
    EXPECT_THAT(outline(nightsWithVerdicts("pfppfpppfpppppppppppppp")), ElementsAre("flaky 2019-01-02 recovered"));
    EXPECT_THAT(outline(nightsWithVerdicts("pfpfpfpffff")),
                ElementsAre("failure 2019-01-08 active", "flaky 2019-01-02 active"));
}

TEST(Findings, DeadNightsAreOneOutageAndNoMissingCells) {
    std::vector<Json> nights = nightsWithVerdicts("ppp");
    nights.push_back(nightWithoutGpus(3, {"gpu_smoke", "inference_offline"}));
    nights.push_back(night(4, {}));
    EXPECT_THAT(outline(nights), ElementsAre("outage 2019-01-04 active"));
}

TEST(Findings, NightsAreMissingOnlyAgainstTheLanesOwnRhythm) {
    std::vector<Json> weekdays;
    for (int day = 0; day < 70; ++day) {
        if (day % 7 < 5)
            weekdays.push_back(night(day, {row(smokeCell, "pass", 5)}));
    }
    EXPECT_THAT(outline(weekdays), IsEmpty());
    weekdays.erase(weekdays.begin() + 20, weekdays.begin() + 25);
    EXPECT_THAT(outline(weekdays), ElementsAre("missing 2019-02-05 past"));
}

TEST(FindingText, SaysWhatChangedAndNoMore) {
    std::vector<Json> nights = nightsWithVerdicts("ppf");
    const auto words = [&] { return wordsOfFirst(nights, FindingKind::Failure); };
    EXPECT_THAT(words(), Says("only the commit changed"));
    nights[2]["build"]["head_sha"] = shaOfDay(1);
    EXPECT_THAT(words(), Says("The reports state the same stack and the same commit."));
    nights[2]["build"]["rocm"] = nullptr;
    EXPECT_THAT(words(), Says("whether the stack changed is unknown"));
    nights[2]["build"]["rocm"] = "7.3.0";
    EXPECT_THAT(words(), AllOf(Says("Coincides with ROCm 7.2.4 → 7.3.0, on the same commit."), Not(Says("separated"))));
    moveToNewStack(nights, 2);
    EXPECT_THAT(words(), AllOf(Says("cannot be separated"), Not(Says("caused"))));
    nights[2]["generated_at"] = "2019-01-12T03:00:00Z";
    EXPECT_THAT(words(), Says("Between 2019-01-02 and 2019-01-12, 9 days unobserved."));
}

TEST(FindingText, NamesOneMetricForACellAndSaysWhenItIncludesStartUp) {
    EXPECT_THAT(wordsOfFirst(storyNights(), FindingKind::Regression),
                AllOf(Says("tokens_per_sec fell 20% in inference_offline"), Not(Says("mean_step_time_ms"))));
    std::vector<Json> nights = nightsTaking(levels({{10, 1400}, {10, 1700}}));
    for (Json& report : nights)
        report["entries"][0]["metrics"]["summary"]["step_time_p50"] = 1.4;
    EXPECT_THAT(wordsOfFirst(nights, FindingKind::Regression), AllOf(Says("(includes start-up)"), Says("1.400 ms")));
}

TEST(Evidence, ClearsTheCommitsOnlyWithTheSameBitsOnAGoodCommit) {
    const auto wordsWithCanary = [](double loss, int commitOfDay) {
        std::vector<Json> nights = nightsReporting("final_loss", levels({{8, 2.5}, {3, 2.75}}));
        moveToNewStack(nights, 8);
        nights.push_back(night(4, {row(inferenceCell, "pass", 40, {{"final_loss", loss}})},
                               {.lane = "canary", .rocm = "9.0.0", .sha = shaOfDay(commitOfDay)}));
        return wordsOfFirst(nights, FindingKind::NumericDrift);
    };
    EXPECT_THAT(wordsWithCanary(2.75, 4),
                AllOf(Says("same commit as gate 2019-01-05"), Says("clears the commit range")));
    EXPECT_THAT(wordsWithCanary(2.76, 4), Not(Says("clears")));
    EXPECT_THAT(wordsWithCanary(2.75, 9), Not(Says("clears")));
    EXPECT_THAT(wordsWithCanary(2.5, 4), Not(Says("clears")));
}

TEST(Evidence, TheGateIsTheReferenceForACanaryNeverSeenPassing) {
    EXPECT_THAT(wordsOfFirst(storyNights(), FindingKind::Failure),
                AllOf(Says("never seen passing"), Says("The reference is gate 2019-01-04")));
}

TEST(Findings, AreOrderedByActivityThenKindThenLane) {
    EXPECT_THAT(outline(storyNights()),
                ElementsAre("outage 2019-01-21 active", "outage 2019-01-31 active", "failure 2019-01-04 active",
                            "regression 2019-01-07 active", "missing 2019-01-21 past"));
}

TEST(Findings, ARecurrenceNamesTheFailureBefore) {
    EXPECT_THAT(wordsOfFirst(nightsWithVerdicts("pffppf"), FindingKind::Failure),
                Says("3 of its last 6 builds. The same entry also failed nearby: inference_offline on 2019-01-02"));
    EXPECT_THAT(wordsOfFirst(nightsWithVerdicts("pppppf"), FindingKind::Failure), Not(Says("also failed")));
}

TEST(Findings, AnotherLanesFailureComesBeforeAnImprovement) {
    std::vector<Json> nights = nightsTaking(levels({{12, 50}, {8, 40}}));
    nights.push_back(night(19, {checksumFailureRow()}, {.lane = "canary"}));
    EXPECT_THAT(outline(nights), ElementsAre(Says("failure"), Says("improvement")));
}

TEST(Findings, ACrashAtTheStartEndsWhenTheProgramsCellsRunAgain) {
    std::vector<Json> nights;
    nights.reserve(4);
    for (int day = 0; day < 4; ++day)
        nights.push_back(
            night(day, {row(day == 2 ? "nccl::sum" : "nccl::sum/ranks=8", day == 2 ? "fail" : "pass", 5)}));
    EXPECT_THAT(outline(nights), ElementsAre("failure 2019-01-03 recovered", "missing 2019-01-03 recovered"));
}

TEST(Findings, ACellThatFailsWithoutValuesLacksNoMetric) {
    std::vector<Json> nights = nightsWith(5, [](int day) { return Json{{"latency_ms", around(2, day)}}; });
    const Json crashed{{"entry", "a"}, {"cell", "c"}, {"verdict", "fail"}};
    nights.push_back(night(5, std::vector<Json>(1, crashed)));
    EXPECT_THAT(outline(nights), ElementsAre("failure 2019-01-06 active"));
}

TEST(Findings, ATestThatOftenNeedsASecondAttemptIsFlaky) {
    std::vector<Json> nights;
    for (int day = 0; day < 8; ++day) {
        Json test = row(smokeCell, "pass", 5);
        if (day % 2 == 1)
            test["reasons"] = {"passed only when it was run again"};
        nights.push_back(night(day, {test}));
    }
    EXPECT_THAT(outline(nights), ElementsAre("flaky 2019-01-02 active"));
}

} // namespace nightjar::test
