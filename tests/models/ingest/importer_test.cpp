#include "models/core/metric.h"
#include "models/ingest/importer.h"
#include "models/store/documents.h"
#include "models/store/history_loader.h"
#include "tests/support/synthetic_sweep.h"

#include <QBuffer>

namespace nightjar::test {

class Importer : public testing::Test {
protected:
    ImportReport importText(const std::string& text) {
        return importPaths(scratch.database(), {scratch.write("in.json", text)});
    }
    HistoryPtr history() const { return loadHistory(scratch.database()); }
    Json exported(const ExportOptions& options = {}) const {
        QBuffer buffer;
        buffer.open(QIODevice::WriteOnly);
        exportNights(scratch.database(), options, buffer);
        return Json::parse(buffer.data().toStdString());
    }

    Scratch scratch;
};

TEST_F(Importer, ImportingTwiceAddsNothingEvenWhenReformatted) {
    const Json nights = storyNights();
    EXPECT_EQ(importText(nights.dump()).added, 13);
    const ImportReport again = importText(nlohmann::json(nights).dump(4));
    EXPECT_EQ(again.added + again.revised, 0);
    EXPECT_EQ(again.unchanged, 13);
    EXPECT_EQ(history()->inLane("gate").size(), 11U);
    EXPECT_EQ(history()->inLane("canary").size(), 2U);
}

TEST_F(Importer, LanesStayApartAtTheSameInstant) {
    const Json gate = night(0, {row(smokeCell, "pass", 1)});
    Json canary = gate;
    canary["build"]["lane"] = "canary";
    EXPECT_EQ(importText(Json::array({gate, canary}).dump()).added, 2);
}

TEST_F(Importer, LoadsWhatTheReaderRead) {
    importText(night(0, {checksumFailureRow(), wholeEntryRow("race", "fail", "timed out (1800s)", "timeout")}).dump());
    const Build build = history()->builds.at(0);
    EXPECT_EQ(isoText(build.generatedAt), "2019-01-01T03:00:00.250000+00:00");
    EXPECT_EQ(build.properties.value("rocm"), "7.2.4");
    const Result& inference = build.results.at(0);
    EXPECT_EQ(inference.value("logits_checksum"), 12345679.0);
    EXPECT_EQ(inference.bounds.at(0).limit, 12345678.0);
    EXPECT_EQ(inference.trials.value_or(Trials()).passed, 1);
    EXPECT_EQ(build.find("race::smoke")->explanations(), (QStringList{"timed out (1800s)", "timeout"}));
    EXPECT_FALSE(build.find("race::smoke")->trials);
}

TEST_F(Importer, OtherContentForANightIsARevisionAndTheOldOneStays) {
    const Json first = night(0, {row(smokeCell, "pass", 1)});
    importText(first.dump());
    EXPECT_EQ(importText(night(0, {row(smokeCell, "pass", 2)}).dump()).revised, 1);
    EXPECT_EQ(importText(first.dump()).unchanged, 1);
    ASSERT_EQ(history()->builds.size(), 1U);
    EXPECT_EQ(history()->builds[0].results[0].value(stepTimeMetric), 2);
    EXPECT_EQ(exported().size(), 1U);
    EXPECT_EQ(exported({.lane = {}, .includeSuperseded = true}).at(0), first);
}

TEST_F(Importer, ExportReturnsEveryFieldOldestFirst) {
    Json later = night(1, {checksumFailureRow()});
    later["unknown"] = {{"big", 18446744073709551615ULL}, {"text", "é\u0001"}};
    later["entries"][0]["also_unknown"] = {1, 2};
    importText(Json::array({later, deadCanary(0)}).dump());
    EXPECT_EQ(exported(), Json::array({deadCanary(0), later}));
    EXPECT_EQ(exported({.lane = "gate"}), Json::array({later}));
}

TEST_F(Importer, OneBadNightIsNamedAndCostsNoOther) {
    const Json wrongVerdict = night(2, {row(smokeCell, "?", 1)});
    const std::string wrongSyntax = R"({"generated_at": oops, "entries": []})";
    const ImportReport report = importText('[' + deadCanary(1).dump(1) + ',' + wrongVerdict.dump(1) + ',' +
                                           wrongSyntax + ", 7," + deadCanary(3).dump(1) + ']');
    EXPECT_EQ(report.added, 2);
    EXPECT_THAT(report.remarks(),
                testing::ElementsAre(testing::AllOf(Says("report 2 (from line "), Says("entries[0].verdict")),
                                     Says("not valid JSON"), Says("among the reports")));
}

TEST_F(Importer, ALineCutShortAtAnyByteCostsNoOtherLine) {
    const std::string middle = deadCanary(1).dump();
    for (std::size_t length = 1; length < middle.size(); length += 5) {
        // After an open bracket, the next line reads as the array's first item.
        if (middle[length - 1] == '[')
            continue;
        const ImportReport report =
            importText(deadCanary(0).dump() + '\n' + middle.substr(0, length) + '\n' + deadCanary(2).dump());
        ASSERT_EQ(report.added + report.unchanged, 2) << length;
        ASSERT_EQ(report.rejected.size(), 1U) << length;
    }
}

TEST_F(Importer, AnArrayCutShortAtAnyByteIsRejectedAndKeepsOnlyItsWholeNights) {
    const std::string whole = Json::array({deadCanary(0), deadCanary(1)}).dump();
    for (std::size_t length = 0; length + 1 < whole.size(); length += 7) {
        ASSERT_FALSE(importText(whole.substr(0, length)).rejected.empty()) << length;
        ASSERT_EQ(history()->builds.size(), length > deadCanary(0).dump().size() ? 1U : 0U) << length;
    }
}

TEST_F(Importer, WhatIsPastALimitIsRefused) {
    QFile large(scratch.write("large.json", "["));
    large.resize((1LL << 30) + 1);
    EXPECT_THAT(importPaths(scratch.database(), {large.fileName()}).rejected.at(0).reason, Says("1 GiB"));
    EXPECT_THAT(importText(std::string(70, '[')).rejected.at(0).reason, Says("64 levels"));
    QFile::link(scratch.path("self"), scratch.path("self"));
    EXPECT_EQ(importPaths(scratch.database(), {scratch.path("self")}).rejected.at(0).reason, "a link loop");
}

TEST_F(Importer, InAFolderOtherFilesAreIgnoredButDamagedReportsAreRejected) {
    scratch.write("in/a/night.txt", night(0, {}).dump());
    scratch.write("in/a/parity.dat", parityReport(2, 2).dump());
    scratch.write("in/run.log", "[INFO] started");
    const QString status = scratch.write("in/status.json", R"({"schema_version": 2, "latest": {"generated_at": "x"}})");
    scratch.write("in/cut.txt", night(1, {}).dump().substr(0, 90));
    QFile::link(scratch.path("in"), scratch.path("in/a/loop"));

    const ImportReport report = importPaths(scratch.database(), {scratch.path("in")});
    EXPECT_EQ(report.added, 2);
    EXPECT_EQ(report.ignored.size(), 2U);
    ASSERT_EQ(report.rejected.size(), 2U);
    EXPECT_THAT(report.rejected[0].reason, Says("a link loop"));
    EXPECT_THAT(report.rejected[1].path, Says("cut.txt"));
    EXPECT_THAT(importPaths(scratch.database(), {status}).rejected.at(0).reason, Says("status digest"));
}

TEST_F(Importer, TheDatabaseInAnImportedFolderIsLeftAlone) {
    importText(deadCanary(0).dump());
    EXPECT_THAT(importPaths(scratch.database(), {scratch.path("")}).remarks(),
                testing::ElementsAre(Says("the database itself")));
}

TEST_F(Importer, CancellingRollsEverythingBack) {
    const QStringList paths{scratch.write("a.json", deadCanary(40).dump()),
                            scratch.write("b.json", Json(storyNights()).dump())};
    int calls = 0;
    const ImportReport report =
        importPaths(scratch.database(), paths, {.observer = [&](const ImportProgress&) { return ++calls < 8; }});
    EXPECT_TRUE(report.cancelled);
    EXPECT_TRUE(history()->isEmpty());
}

TEST_F(Importer, TheSampleImportsWithoutRemarks) {
    const ImportReport report = importPaths(scratch.database(), samplePaths());
    EXPECT_EQ(report.text(), "Added 34 gate nights and 1 parity sweep.");
    EXPECT_EQ(exported(), Json::parse(readFile(samplePaths().first()).toStdString()));
}

} // namespace nightjar::test
