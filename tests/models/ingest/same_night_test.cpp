// Nothing that a report holds beside its verdicts, and no other report, may cost a failure.
#include "models/ingest/importer.h"
#include "models/store/documents.h"
#include "models/store/history_loader.h"
#include "models/store/import_log.h"
#include "tests/support/synthetic.h"

#include <QBuffer>

namespace nightjar::test {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

class NoFailureIsLost : public testing::Test {
protected:
    /// "a=fail b=pass"
    static Json nightOf(const QString& cells) {
        std::vector<Json> rows;
        for (const QString& cell : cells.split(' '))
            rows.push_back(row("t::" + cell.section('=', 0, 0), qPrintable(cell.section('=', 1)), 1));
        return night(0, rows);
    }
    ImportReport importText(const std::string& text) {
        return importPaths(scratch.database(), {scratch.write(QString("%1.json").arg(++files), text)});
    }
    ImportReport import(const QString& cells) { return importText(nightOf(cells).dump()); }
    Build onlyBuild() const {
        const HistoryPtr history = loadHistory(scratch.database());
        EXPECT_EQ(history->builds.size(), 1);
        return history->builds.value(0);
    }
    QString verdicts() const {
        QStringList cells;
        for (const Result& result : onlyBuild().results)
            cells << result.nameInEntry() + '=' + nameOf(result.verdict);
        cells.sort();
        return cells.join(' ');
    }

    Scratch scratch;
    int files = 0;
};

TEST_F(NoFailureIsLost, ShardsWithOneTimeAreOneBuildAlsoAfterAnExport) {
    const ImportReport report = importText(Json::array({nightOf("a=fail"), nightOf("b=pass")}).dump());
    EXPECT_EQ(report.text(), "Added 1 gate night and 1 further part of a build.");
    EXPECT_EQ(verdicts(), "a=fail b=pass");
    const Build build = onlyBuild();
    EXPECT_THAT(indentedDocument(scratch.database(), build.id, build.find("t::a")), Says("\"fail\""));

    QBuffer exported;
    exported.open(QIODevice::WriteOnly);
    exportNights(scratch.database(), {}, exported);
    removeImport(scratch.database(), 1);
    importText(exported.data().toStdString());
    EXPECT_EQ(verdicts(), "a=fail b=pass");
}

TEST_F(NoFailureIsLost, TheSecondReportRevisesTheFirstOrStandsBesideIt) {
    const std::vector<std::array<QString, 3>> cases{
        {"a=fail b=pass", "a=pass b=pass", "a=pass b=pass"},
        {"a=fail", "a=pass b=pass", "a=pass b=pass"},
        {"a=pass b=pass c=pass", "a=pass b=fail", "a=pass b=fail"},
        {"a=pass b=pass c=fail", "a=pass b=pass", "a=pass b=pass c=fail"},
        {"a=fail b=pass c=pass", "a=pass", "a=pass b=pass c=pass"},
        {"a=pass smoke=fail", "b=pass smoke=pass", "a=pass b=pass smoke=fail"},
        {"a=fail b=skip", "a=skip b=pass", "a=fail b=pass"},
    };
    for (const auto& [first, second, expected] : cases) {
        import(first);
        import(second);
        EXPECT_EQ(verdicts(), expected) << qPrintable(first + " then " + second);
        for (const PastImport& past : listImports(scratch.database()))
            removeImport(scratch.database(), past.id);
    }
}

TEST_F(NoFailureIsLost, ARevisionOfOneShardLeavesTheOtherAndSaysWhichFailureWent) {
    import("a=fail");
    import("b=fail");
    EXPECT_THAT(import("a=pass").remarks(), ElementsAre(Says("in which t::a failed")));
    EXPECT_EQ(verdicts(), "a=pass b=fail");
    removeImport(scratch.database(), 3);
    EXPECT_EQ(verdicts(), "a=fail b=fail");
}

TEST_F(NoFailureIsLost, TheSameCellsOnAnotherHostAreAShard) {
    Json failing = nightOf("a=fail");
    Json passing = nightOf("a=pass");
    failing["build"]["host"] = "one";
    passing["build"]["host"] = "two";
    importText(Json::array({failing, passing}).dump());
    EXPECT_EQ(verdicts(), "a=fail");
}

TEST_F(NoFailureIsLost, AShardThatDiedFailsTheBuild) {
    Json dead = night(0, {});
    dead["error"] = "no GPU";
    importText(dead.dump());
    import("a=pass");
    EXPECT_EQ(onlyBuild().status(), BuildStatus::Failing);
}

TEST_F(NoFailureIsLost, AnOlderRevisionImportedAgainSaysWhichStands) {
    import("a=fail");
    import("a=pass");
    EXPECT_THAT(import("a=fail").remarks(), ElementsAre(testing::AllOf(Says("2.json stands"), Says("--remove 2"))));
    EXPECT_THAT(import("a=pass").remarks(), ElementsAre());
    EXPECT_EQ(verdicts(), "a=pass");
}

TEST_F(NoFailureIsLost, ATextValueIsAWarning) {
    const Json values = {{"digest", "9f86d081"}, {"converged", false}, {"latency_ms", 2}};
    EXPECT_THAT(importText(night(0, {row(smokeCell, "FAILED", 1, values)}).dump()).remarks(),
                ElementsAre(testing::AllOf(Says("warning"), Says("summary.digest"), Says("1 more"))));
    EXPECT_EQ(onlyBuild().status(), BuildStatus::Failing);
    EXPECT_EQ(onlyBuild().results.at(0).value("latency_ms"), 2);
}

TEST_F(NoFailureIsLost, LogLinesAroundAReportAreSkipped) {
    std::string longLog;
    for (int line = 0; line < 20'000; ++line)
        longLog += "step 1 of many\n";
    int day = 0;
    for (const std::string& log : {std::string("WARNING: torch is old\n"), std::string("[INFO] {started}\r\n"),
                                   std::string("[1/5] \"building\n"), std::string("{'loss': 0.3}\n"),
                                   std::string("100%|###|\r"), std::string("result: "), longLog}) {
        for (const int indent : {-1, 2}) {
            const QString folder = QString("in%1").arg(day);
            scratch.write(folder + "/out.log",
                          (log + night(day++, {row(smokeCell, "fail", 1)}).dump(indent) + '\n').append(log));
            const ImportReport report = importPaths(scratch.database(), {scratch.path(folder)});
            EXPECT_EQ(report.text(), "Added 1 gate night. 1 warning.") << log.substr(0, 30);
        }
    }
}

TEST_F(NoFailureIsLost, AReportThatALogLineDamagedIsRejectedAndNotIgnored) {
    const std::string whole = nightOf("a=fail").dump(2);
    scratch.write("in/inside.log", "start\n" + std::string(whole).insert(whole.find("  \"entries"), "WARNING\n"));
    scratch.write("in/tail.log", whole.substr(whole.find("\"entries")));
    const ImportReport report = importPaths(scratch.database(), {scratch.path("in")});
    EXPECT_THAT(report.remarks(), UnorderedElementsAre(Says("rejected"), Says("rejected")));
}

TEST_F(NoFailureIsLost, ADateInTheFutureIsAWarning) {
    Json late = nightOf("a=pass");
    late["generated_at"] = isoText(now() + std::chrono::days(400));
    EXPECT_THAT(importText(late.dump()).remarks(), ElementsAre(Says("is in the future")));
}

TEST_F(NoFailureIsLost, ShardsWithTimesOfTheirOwnAreOneBuild) {
    for (const int shard : {0, 1}) {
        Json report = nightOf(shard == 0 ? "a=fail" : "b=pass");
        report["generated_at"] = shard == 0 ? "2019-01-01T12:00:00Z" : "2019-01-01T12:07:00Z";
        report["build"]["shard"] = std::to_string(shard);
        importText(report.dump());
    }
    EXPECT_EQ(verdicts(), "a=fail b=pass");
}

TEST_F(NoFailureIsLost, GpusThatTakeTurnsOrRunTogetherHaveLanesOfTheirOwn) {
    const auto lanesAfter = [&](const std::vector<std::pair<int, const char*>>& daysAndGpus) {
        for (const PastImport& past : listImports(scratch.database()))
            removeImport(scratch.database(), past.id);
        for (const auto& [day, gpu] : daysAndGpus) {
            Json report = night(day, {row(smokeCell, "pass", 1)});
            report["build"]["gpu"] = gpu;
            importText(report.dump());
        }
        QStringList lanes;
        for (const Lane& lane : loadHistory(scratch.database())->lanes())
            lanes << lane.name;
        return lanes;
    };
    EXPECT_THAT(lanesAfter({{0, "H100"}, {0, "A100"}}), UnorderedElementsAre("gate@h100", "gate@a100"));
    EXPECT_THAT(lanesAfter({{0, "H100"}, {1, "A100"}, {2, "H100"}, {3, "A100"}}),
                UnorderedElementsAre("gate@h100", "gate@a100"));
    EXPECT_THAT(lanesAfter({{0, "H100"}, {1, "H100"}, {2, "A100"}, {3, "A100"}}), ElementsAre("gate"));
}

} // namespace nightjar::test
