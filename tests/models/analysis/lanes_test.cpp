#include "models/analysis/comparison.h"
#include "models/analysis/findings/reopening.h"
#include "models/analysis/selector.h"
#include "models/analysis/versions.h"
#include "models/core/error.h"
#include "models/report/json_reports.h"
#include "models/report/standing_text.h"
#include "models/report/summary.h"
#include "tests/support/findings_fixture.h"

// Any team's lane: its properties, its order of commits, runs made here, and when it passes.
namespace nightjar::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;

std::vector<Json> slowerFrom(int first, int count = 24) {
    return nightsWith(count, [=](int day) { return Json{{"latency_ms", around(day < first ? 10 : 13, day)}}; });
}

std::vector<Json> ofAnotherTeam(const Json& repository) {
    std::vector<Json> nights = slowerFrom(18);
    for (int day = 0; Json& report : nights) {
        report["build"] = {{"gpu", day < 18 ? "H100" : "H200"},
                           {"driver", day < 18 ? "580.1" : "590.4"},
                           {"cuda", "13.0"},
                           {"host", "node" + std::to_string(day)},
                           {"repo", repository},
                           {"head_sha", shaOfDay(day)}};
        ++day;
    }
    return nights;
}

/// A run on that day of the commit of another.
Json rerun(int day, int ofDay, double latency) {
    Json report = nightsWith(day + 1, [=](int) { return Json{{"latency_ms", around(latency, day)}}; }).back();
    report["build"]["head_sha"] = shaOfDay(ofDay);
    return report;
}

std::vector<Json> madeHere(std::vector<Json> runs, const Json& local) {
    for (Json& run : runs) {
        run["build"] = {{"lane", localLane}};
        run["local"] = local;
    }
    return runs;
}

std::vector<Json> joined(std::vector<Json> first, const std::vector<Json>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

QString markdownOf(const Judged& judged, const Subject& subject, SummaryFormat format = SummaryFormat::Markdown) {
    return renderSummary({*judged.analysis}, subject, format);
}

} // namespace

TEST(Properties, AFindingNamesEveryOneThatDiffers) {
    const Judged judged(ofAnotherTeam(nullptr));
    EXPECT_THAT(judged.words(), Says("GPU H100 → H200, driver 580.1 → 590.4, host node17 → node18"));
    EXPECT_EQ(findingJson(*judged.analysis, judged.analysis->findings.at(0)).at("changed").size(), 3U);
}

TEST(Properties, AnyIsASelectorAFilterAndABand) {
    const History history = historyOf(ofAnotherTeam(nullptr));
    EXPECT_EQ(selectBuilds(history, "GPU=h200", {}).size(), 6U);
    EXPECT_EQ(selectBuilds(history, "gate:driver=580", {}).size(), 18U);
    EXPECT_THAT(errorOf([&] { selectBuilds(history, "gpu=H", {}); }), Says("one of: H100, H200"));
    EXPECT_EQ(filterBuilds(history, {.versions = {{"driver", "590.4"}}}).size(), 6U);
    const std::vector<StackSpan> spans = stackSpans(history.allBuilds());
    ASSERT_EQ(spans.size(), 2U) << "a host that changes nightly makes no band";
    EXPECT_EQ(spans[1].labels().first(), "CUDA 13.0 · GPU H200 · driver 590.4");
}

TEST(Properties, CommitsLinkToTheirOwnRepositoryOrNowhere) {
    const auto summary = [](const Json& repository) {
        const Judged judged(ofAnotherTeam(repository));
        return markdownOf(judged, &judged.analysis->findings.at(0));
    };
    EXPECT_THAT(summary("https://user:secret@example.org/acme/kernels.git"),
                Says("(https://example.org/acme/kernels/compare/" + shaOfDay(17) + "..." + shaOfDay(18) + ')'));
    for (const Json& repository : {Json(), Json("javascript:alert(1)"), Json("https://example.org/a)[b](c")})
        EXPECT_THAT(summary(repository), Not(Says("://")));
}

TEST(OrderOfCommits, RerunsOfOlderCodeEndNothing) {
    for (const std::vector<int>& commits : {std::vector{3, 9, 17, 12}, {17, 17, 17, 17}}) {
        std::vector<Json> nights = slowerFrom(18);
        for (const int commit : commits)
            nights.push_back(rerun(static_cast<int>(nights.size()), commit, 10));
        const Judged judged(nights);
        EXPECT_THAT(judged.findings(), ElementsAre("regression day 18 active"));
        EXPECT_THAT(judged.words(), Says("reran older commits"));
        EXPECT_FALSE(judged.passes());
    }
}

TEST(OrderOfCommits, ALaneThatStaysOnOlderCodeIsStillWatched) {
    std::vector<Json> nights = slowerFrom(99);
    for (int day = 24; day < 32; ++day)
        nights.push_back(rerun(day, 20, day < 27 ? 10 : 20));
    EXPECT_THAT(Judged(nights).findings(), ElementsAre("regression day 27 active"));
}

TEST(OrderOfCommits, CommitTimesPutABackfillInItsPlace) {
    // The newest commit ran first, so by the clock it looks like an improvement.
    std::vector<Json> nights =
        nightsWith(24, [](int day) { return Json{{"latency_ms", around(day < 6 ? 13 : 10, day)}}; });
    for (int day = 0; Json& report : nights)
        report["build"]["commit_time"] = isoText(noonOfDay(-1 - day++));
    const Judged judged(nights);
    EXPECT_THAT(judged.findings(), ElementsAre("regression day 5 active"));
    EXPECT_EQ(judged.analysis->findings.at(0).episode.lastGood->commit.id, shaOfDay(6));
}

TEST(LocalRuns, ScheduledOnesAreJudgedForEachDevice) {
    std::vector<Json> other = madeHere(nightsWith(24, [](int day) { return Json{{"latency_ms", around(50, day)}}; }),
                                       {{"device", "B"}, {"seed", 1234}});
    for (int day = 0; Json& run : other)
        run["generated_at"] = isoText(noonOfDay(day++));
    const Judged judged(joined(madeHere(slowerFrom(18), {{"device", "A"}, {"seed", 1234}}), other));
    EXPECT_THAT(judged.findings(), ElementsAre("regression day 18 active"));
    EXPECT_EQ(judged.analysis->findings.at(0).lane.setup, "A");
    EXPECT_FALSE(judged.passes(localLane));
    const auto judgement = [&](const char* after) {
        return compare(*judged.analysis, "2019-01-02T03:00:00", after, localLane).metrics.at(0).judgement;
    };
    EXPECT_EQ(judgement("2019-01-23T03:00:00"), Judgement::Worse);
    EXPECT_EQ(judgement("2019-01-23T12:00:00"), Judgement::Unclear);
}

TEST(LocalRuns, ExperimentsAndInjectedFaultsNeverCount) {
    const std::vector<Json> scheduled = madeHere(slowerFrom(99, 18), {{"device", "A"}});
    for (const Json& local :
         {Json{{"device", "A"}, {"environment", nullptr}}, Json{{"device", "A"}, {"inject", "nan"}}}) {
        std::vector<Json> later = madeHere(slowerFrom(18), local);
        later.erase(later.begin(), later.begin() + 18);
        later.back()["entries"][0]["verdict"] = "fail";
        const Judged judged(joined(scheduled, later));
        EXPECT_THAT(judged.findings(), IsEmpty());
        EXPECT_TRUE(checkLane(*judged.analysis, localLane, noonOfDay(17)).passes());
        EXPECT_THAT(errorOf([&] { Judged(later).passes(); }), Says("nothing to judge"));
    }
}

TEST(LocalRuns, AFallFromTheGpuToTheCpuFailsUnlessItWasAskedFor) {
    const auto verdictAfter = [](const char* first, const Json& later) {
        std::vector<Json> runs = madeHere(slowerFrom(99, 6), {{"device", first}, {"backend", first}});
        runs[4]["local"] = runs[5]["local"] = later;
        const Judged judged(runs);
        return verdictText(checkLane(*judged.analysis, localLane, noonOfDay(5)));
    };
    const Json cpu{{"device", "cpu"}, {"backend", "cpu"}};
    EXPECT_EQ(verdictAfter("cuda", cpu), "Failed: the runs have fallen from the GPU to the CPU.");
    EXPECT_THAT(verdictAfter("cuda", {{"device", "cpu"}, {"backend", "cpu"}, {"backend_named", true}}), Says("Passed"));
    EXPECT_THAT(verdictAfter("cpu", cpu), Says("Passed"));
    EXPECT_THAT(verdictAfter("cpu", {{"device", "hip"}, {"backend", "hip"}}), Says("Passed"));
}

TEST(LocalRuns, OneThatFoundNoDeviceIsAnOutageThatTheNextEnds) {
    std::vector<Json> runs = madeHere(slowerFrom(99, 6), {{"device", "A"}});
    runs[3]["local"]["device"] = nullptr;
    runs[3]["entries"][0]["verdict"] = "skip";
    EXPECT_THAT(Judged(runs).findings(), ElementsAre("outage day 3 recovered"));
}

TEST(Gate, FailsOnAFailureThatIsThenSkippedAndOnCellsThatAreGone) {
    const Json stays = row(smokeCell, "pass", 1);
    const Json fine = night(0, {stays, row(inferenceCell, "pass", 1)});
    EXPECT_TRUE(Judged(std::vector<Json>(1, fine)).passes());
    EXPECT_FALSE(Judged({fine, night(1, {stays})}).passes());
    const Judged skipped(
        {fine, night(1, {stays, row(inferenceCell, "fail", 1)}), night(2, {stays, row(inferenceCell, "skip", 0)})});
    EXPECT_EQ(verdictText(checkLane(*skipped.analysis, {}, noonOfDay(2))),
              "Failed: 1 failure and 1 missing-result finding are open.");
    EXPECT_THAT(markdownOf(skipped, BuildSubject{&skipped.analysis->history->builds.back()}, SummaryFormat::JUnit),
                Says("<failure"));
}

TEST(Gate, FailsOnAStaleNightlyButNotOnALaneThatRunsForEachCommit) {
    const auto passesAfter = [](const std::vector<int>& hours, int days, MaxAge maxAge = {}) {
        std::vector<Json> runs = slowerFrom(99, static_cast<int>(hours.size()));
        for (std::size_t i = 0; i < runs.size(); ++i)
            runs[i]["generated_at"] = isoText(noonOfDay(0) + std::chrono::hours(hours[i]));
        const AnalysisPtr analysis = analysisOf(runs);
        return !checkLane(*analysis, {}, analysis->history->builds.back().generatedAt + std::chrono::days(days), maxAge)
                    .isStale;
    };
    const std::vector<int> nightly{0, 24, 49, 72, 95, 120};
    const std::vector<int> perCommit{0, 2, 7, 40, 41, 50};
    EXPECT_TRUE(passesAfter(nightly, 2));
    EXPECT_FALSE(passesAfter(nightly, 3));
    EXPECT_TRUE(passesAfter(nightly, 90, {MaxAge::Rule::None}));
    EXPECT_TRUE(passesAfter({0, 168, 336}, 10));
    EXPECT_TRUE(passesAfter({0, 24, 96, 120, 144, 168, 192, 264, 288, 312, 336, 360}, 3)) << "weekends";
    EXPECT_TRUE(passesAfter(perCommit, 90));
    EXPECT_FALSE(passesAfter(perCommit, 8, {MaxAge::Rule::Days, 7}));
}

TEST(Gate, EverySummaryOfAStaleLaneSaysSo) {
    const Judged judged(slowerFrom(18));
    const BuildSubject newest{&judged.analysis->history->builds.back()};
    for (const SummaryFormat format : {SummaryFormat::Markdown, SummaryFormat::Html, SummaryFormat::Csv,
                                       SummaryFormat::JsonText, SummaryFormat::JUnit})
        EXPECT_THAT(markdownOf(judged, newest, format), Says("Stale: the newest gate night"));
    EXPECT_THAT(markdownOf(judged, &judged.analysis->findings.at(0)), Says("Stale"));
}

TEST(Gate, ANightInTheFutureHidesNothing) {
    const Judged judged({night(0, {row(smokeCell, "pass", 1)}), night(1, {row(smokeCell, "fail", 1)}),
                         night(100'000, {row(smokeCell, "pass", 1)})});
    const Standing standing = checkLane(*judged.analysis, {}, noonOfDay(1));
    EXPECT_TRUE(standing.latestFails());
    EXPECT_THAT(judged.findings(), ElementsAre("failure day 1 active"));
    EXPECT_THAT(warningsOf(*judged.analysis, standing), ElementsAre(Says("dated in the future")));
    EXPECT_EQ(selectBuilds(*judged.analysis->history, "latest", {}).front(), standing.latest);
}

namespace {

/// Triages the one finding of the first 24 nights, and gives its state after all of them.
QString afterTriage(TriageState state, const std::vector<Json>& nights) {
    const AnalysisPtr before = analysisOf({nights.begin(), nights.begin() + 24});
    const Finding& seen = before->findings.at(0);
    History history = historyOf(nights);
    history.annotations.anchors.push_back(seen.anchor().value_or(FindingAnchor()));
    history.annotations.apply(TriageEdit{seen.id, {state}, scopeOf(*before, seen)});
    const AnalysisPtr after = analyse(std::make_shared<History>(history));
    const Finding& finding = requireFinding(*after, seen.id);
    const bool passes = checkLane(*after, {}, history.builds.back().generatedAt).passes();
    return (passes ? "passes, " : "fails, ") + nameOf(finding.triage.state) + ". " + finding.whyReopened;
}

std::vector<Json> slowerThen(int count, const std::function<double(int)>& later) {
    return nightsWith(count, [&](int day) {
        return Json{{"latency_ms", around(day < 18 ? 10 : day < 24 ? 11 : later(day), day)}};
    });
}

} // namespace

TEST(Reopening, TriageHoldsWhileTheFindingStaysAsItWas) {
    EXPECT_EQ(afterTriage(TriageState::Expected, slowerThen(50, [](int) { return 11; })), "passes, expected. ");
    EXPECT_EQ(afterTriage(TriageState::Fixed, slowerThen(25, [](int) { return 10; })), "passes, fixed. ");
}

TEST(Reopening, NotWhenItGrowsOrOutlastsItsFix) {
    EXPECT_THAT(
        afterTriage(TriageState::Expected, slowerThen(50, [](int day) { return 11 * std::pow(1.04, day - 23); })),
        Says("fails"));
    EXPECT_THAT(afterTriage(TriageState::Fixed, slowerThen(26, [](int) { return 11; })),
                Says("fails, open. Reopened: it was marked fixed, but it was still there on 2019-01-26"));
}

TEST(Reopening, NorWhenItKeepsChangingOrSpreads) {
    const auto bits = nightsWith(26, [](int day) { return Json{{"checksum", day < 22 ? 1 : day < 24 ? 2 : day}}; });
    EXPECT_THAT(afterTriage(TriageState::Expected, bits), Says("checksum in a has changed again"));

    History history = historyOf({night(0, {row(smokeCell, "fail", 1), row(inferenceCell, "fail", 1)})});
    const QString id = analyse(std::make_shared<History>(history))->findings.at(0).id;
    history.annotations.apply(TriageEdit{id, {TriageState::Acknowledged}, {noonOfDay(0), {smokeCell}}});
    EXPECT_THAT(analyse(std::make_shared<History>(history))->findings.at(0).whyReopened,
                Says("spread to " + inferenceCell));
}

} // namespace nightjar::test
