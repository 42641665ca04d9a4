#include "models/analysis/gate.h"
#include "models/analysis/parameters.h"
#include "models/analysis/renames.h"
#include "models/analysis/series.h"
#include "models/report/finding_text.h"
#include "tests/support/synthetic.h"

// What benchmark suites have that a nightly does not: samples, runs for each commit, parameters and new names.
namespace nightjar::test {
namespace {

MetricComparison comparedBySamples(double later, double scatter) {
    const auto analysis = analysisOf(nightsWith(2, [&](int day) {
        const double level = day == 0 ? 10 : later;
        return Json{
            {"latency_ms", {level - scatter, level - scatter / 3, level, level + scatter / 2, level + scatter}}};
    }));
    return compare(*analysis, "2019-01-01", "2019-01-02", {}).metrics.at(0);
}

std::vector<Json> nightsOfCells(int count, const std::function<QMap<QString, double>(int)>& stepTimes) {
    std::vector<Json> nights;
    for (int day = 0; day < count; ++day) {
        std::vector<Json> rows;
        for (const auto& [cell, time] : stepTimes(day).toStdMap())
            rows.push_back(row(cell, "pass", around(time, day)));
        nights.push_back(night(day, rows));
    }
    return nights;
}

} // namespace

TEST(Samples, JudgeTwoBuildsWithoutAHistory) {
    EXPECT_EQ(comparedBySamples(11, 0.1).judgement, Judgement::Worse);
    EXPECT_EQ(comparedBySamples(9, 0.1).judgement, Judgement::Better);
    EXPECT_EQ(comparedBySamples(10.05, 0.1).judgement, Judgement::Same);
    EXPECT_EQ(comparedBySamples(12, 4).judgement, Judgement::Unclear);
    EXPECT_THAT(comparedBySamples(11, 0.1).remark, Says("5 and 5 samples"));
}

TEST(Samples, ThatAgreeCloselyDoNotMakeASmallShiftBetweenRunsARegression) {
    EXPECT_EQ(comparedBySamples(10.25, 0.001).judgement, Judgement::Same);
}

TEST(Repeats, OfACommitAreComparedTogether) {
    std::vector<Json> nights = nightsTaking(levels({{3, 10}, {3, 11}}));
    for (int day = 0; day < 6; ++day)
        nights[day]["build"]["head_sha"] = shaOfDay(day / 3);
    const auto analysis = analysisOf(nights);
    const Comparison comparison = compare(*analysis, shaOfDay(0), shaOfDay(1), {});
    EXPECT_THAT(comparison.after.label, Says("3 runs"));
    EXPECT_EQ(comparison.metrics.at(0).judgement, Judgement::Worse);
}

TEST(CommitLane, HasNoMissingNightsOrUnobservedDays) {
    std::vector<Json> nights = nightsTaking(levels({{20, 10}, {10, 13}}));
    Timestamp time = buildOf(nights[0]).generatedAt;
    for (int i = 0; i < 30; ++i) {
        time += std::chrono::hours(i == 20 ? 200 : 1 + i * 7 % 11);
        nights[i]["generated_at"] = isoText(time);
    }
    const auto analysis = analysisOf(nights);
    ASSERT_EQ(analysis->findings.size(), 1U);
    EXPECT_THAT(sentencesOf(*analysis, analysis->findings[0]).join(' '), testing::Not(Says("unobserved")));
    EXPECT_THAT(followsGap(analysis->history->allBuilds()), testing::Each(false));
}

TEST(Renames, AreOfferedWhenOneNameEndsAsItsLikeBegins) {
    const auto analysis = analysisOf(nightsOfCells(12, [](int day) {
        return day < 8 ? QMap<QString, double>{{"mm::old_small", 1}, {"mm::old_large", 90}, {"io::read", 7}}
                       : QMap<QString, double>{{"mm::new_large", 90}, {"mm::new_small", 1}, {"net::ping", 500}};
    }));
    EXPECT_THAT(likelyRenames(analysis->findings.at(0)).renames,
                testing::UnorderedElementsAre(Rename{"mm::old_small", "mm::new_small", "mm"},
                                              Rename{"mm::old_large", "mm::new_large", "mm"}));
    EXPECT_THAT(errorOf([&] { joinOf(*analysis->history, "mm::old_small", "io::read"); }), Says("has both"));
}

TEST(Curves, JoinCellsThatDifferInOneNumber) {
    const auto analysis = analysisOf(nightsOfCells(2, [](int) {
        return QMap<QString, double>{{"r::sum/size=1024/ranks=2", 1},
                                     {"r::sum/size=64/ranks=2", 2},
                                     {"r::sum/size=8192/ranks=2", 3},
                                     {"r::sum/size=64/ranks=8", 4},
                                     {"c::copy/8", 1},
                                     {"c::copy/16", 1},
                                     {"c::copy/4", 1}};
    }));
    const Comparison comparison = compare(*analysis, "2019-01-01", "2019-01-02", {});
    QStringList found;
    for (const CurveFamily& family : curvesOf(comparison.metrics)) {
        for (const Curve& curve : family.metric == stepTimeMetric ? family.curves : std::vector<Curve>()) {
            found << curve.name + " over " + family.parameter;
            for (const CurvePoint& point : curve.points)
                found.last() += ' ' + QString::number(point.parameter);
        }
    }
    EXPECT_THAT(found, testing::ElementsAre("c::copy over argument 1 4 8 16", "r::sum/ranks=2 over size 64 1024 8192"));
}

TEST(Samples, ShowAStepBeforeThereIsAHistory) {
    const auto findings = [](int count, double later) {
        const auto analysis = analysisOf(nightsWith(count, [=](int day) {
            const double level = around(day == 0 ? 10 : later, day);
            return Json{{"latency_ms", {level * 0.99, level, level * 1.005, level * 1.01}}};
        }));
        QStringList found;
        for (const Finding& finding : analysis->findings)
            found << nameOf(finding.kind) + ' ' + activityText(finding);
        return found.join(", ");
    };
    EXPECT_EQ(findings(2, 15), "regression provisional");
    EXPECT_EQ(findings(4, 15), "regression active");
    EXPECT_EQ(findings(2, 10.5), "");
}

TEST(Gaps, AStepThatOneDoubtfulNightKeepsOutOfAGapGetsARangeOfDates) {
    const auto when = [](double lastBeforeGap, double after) {
        std::vector<Json> nights;
        for (int i = 0; i < 30; ++i) {
            const double level = i < 19 ? 100 : i == 19 ? lastBeforeGap : after;
            nights.push_back(
                night(i < 20 ? i : i + 40, {row(inferenceCell, "pass", level * (1 + 0.006 * (i * 7 % 5 - 2)))}));
        }
        const auto analysis = analysisOf(nights);
        return sentencesOf(*analysis, analysis->findings.at(0)).first();
    };
    EXPECT_THAT(when(105, 108), Says("Between 2019-01-19 and 2019-03-02"));
    EXPECT_THAT(when(150, 150), Says("First seen 2019-01-20"));
}

TEST(Absences, AreNoNewsWhereEachBuildRunsOtherCells) {
    const auto missing = [](const QString& dropped, int from) {
        const auto analysis = analysisOf(nightsOfCells(30, [&](int day) {
            QMap<QString, double> cells{{"s::always", 1}, {"s::other", 2}, {day % 3 == 0 ? "s::thirds" : "s::rest", 3}};
            if (day >= from)
                cells.remove(dropped);
            return cells;
        }));
        return analysis->findings.empty() ? QStringList() : analysis->findings.front().cells();
    };
    EXPECT_EQ(missing({}, 0), QStringList());
    EXPECT_EQ(missing("s::always", 29), QStringList("s::always"));
    EXPECT_EQ(missing("s::thirds", 20), QStringList("s::thirds"));
}

TEST(Urgency, ALargeLossComesBeforeANewerSmallOne) {
    const auto analysis = analysisOf(nightsOfCells(40, [](int day) {
        return QMap<QString, double>{{"s::large", day < 15 ? 2e6 : 3e6}, {"t::small", day < 30 ? 10 : 10.5}};
    }));
    ASSERT_EQ(analysis->findings.size(), 2U);
    EXPECT_THAT(headlineOf(*analysis, analysis->findings[0]), testing::AllOf(Says(" in s ("), Says("2,998 s)")));
}

TEST(Copies, AMeanOfWholeTicksMayComeAgainByChance) {
    const auto findings = [](double twice) {
        return analysisOf(nightsWith(12,
                                     [=](int day) {
                                         return Json{{"time_ns", day == 7 || day == 11 ? twice : around(8570, day)}};
                                     }))
            ->findings.size();
    };
    EXPECT_EQ(findings(25730.0 / 3), 0U);
    EXPECT_EQ(findings(8576.61803398), 1U);
}

TEST(CommitLane, ASuiteThatReachesEachCommitLateIsStillJudged) {
    std::vector<Json> nights;
    for (int commit = 1; commit <= 20; ++commit) {
        nights.push_back(night(2 * commit, {row("quick::a", "pass", around(5, commit))}, {.sha = shaOfDay(commit)}));
        nights.push_back(night(2 * commit + 1, {row("slow::b", "pass", around(commit < 15 ? 10 : 20, commit))},
                               {.sha = shaOfDay(commit - 1)}));
    }
    const auto analysis = analysisOf(nights);
    ASSERT_EQ(analysis->findings.size(), 1U);
    EXPECT_EQ(analysis->findings[0].kind, FindingKind::Regression);
}

TEST(Machines, ALanePassesOnlyIfAllItsMachinesDo) {
    History history = historyOf({night(0, {row(smokeCell, "fail", 5)}), night(1, {row(smokeCell, "pass", 5)})});
    history.builds[0].lane = "results@h100";
    history.builds[1].lane = "results";
    const auto analysis = analyse(std::make_shared<History>(history));
    for (const char* name : {"", "results"})
        EXPECT_EQ(checkLane(*analysis, name, history.builds[1].generatedAt).problems.size(), 1U) << name;
}

} // namespace nightjar::test
