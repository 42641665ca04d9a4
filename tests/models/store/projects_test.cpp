#include "models/ingest/importer.h"
#include "models/store/annotation_store.h"
#include "models/store/backup.h"
#include "models/store/history_loader.h"
#include "models/store/import_log.h"
#include "tests/support/synthetic_sweep.h"

namespace nightjar::test {

class Store : public testing::Test {
protected:
    ImportReport import(const Json& json, const QString& project = {}) const {
        return importPaths(scratch.database(), {scratch.write("in.json", json.dump())}, {.project = project});
    }
    HistoryPtr history() const { return loadHistory(scratch.database()); }

    Scratch scratch;
};

TEST_F(Store, TwoProjectsShareNoNightSweepOrEvidence) {
    const Json both = Json::array({night(0, {row(inferenceCell, "pass", 1)}), parityReport(3, 2)});
    EXPECT_EQ(import(both).added, 2);
    EXPECT_EQ(import(both, "Team-B").added, 2);
    EXPECT_EQ(import(both, "team-b").unchanged, 2);
    EXPECT_EQ(history()->inLane("team-b/gate").size(), 1U);
    EXPECT_NE(history()->artifacts.at(0).provenance().setup(), history()->artifacts.at(1).provenance().setup());

    import(night(1, {checksumFailureRow()}), "team-c");
    const AnalysisPtr analysis = loadAnalysis(scratch.database());
    EXPECT_EQ(analysis->findings.at(0).lane.name, "team-c/gate");
    EXPECT_EQ(analysis->findings.at(0).reference, nullptr);
    EXPECT_THAT(errorOf([&] { import(both, "a/b"); }), Says("no name for a project"));
}

TEST_F(Store, RemovingAnImportTakesOnlyWhatItAddedAndKeepsTriage) {
    import(Json::array({night(0, {row(smokeCell, "pass", 1)}), parityReport(3, 2)}));
    const Json second = Json::array({night(0, {row(smokeCell, "pass", 2)}), night(1, {checksumFailureRow()}),
                                     parityReport(3, 2), parityReport(4, 2)});
    import(second);
    const QString id = loadAnalysis(scratch.database())->findings.at(0).id;
    storeEdit(scratch.database(), TriageEdit{id, {TriageState::Expected}});

    const QString backup = removeImport(scratch.database(), listImports(scratch.database()).at(1).id);
    ASSERT_EQ(history()->builds.size(), 1U);
    EXPECT_EQ(history()->builds[0].results[0].value(stepTimeMetric), 1);
    EXPECT_EQ(history()->artifacts.size(), 1U);
    EXPECT_EQ(loadHistory(backup)->builds.size(), 2U);
    EXPECT_THAT(errorOf([&] { removeImport(scratch.database(), 2); }), Says("no import 2"));
    EXPECT_EQ(import(second).added, 2);
    EXPECT_EQ(loadAnalysis(scratch.database())->findingWithId(id)->triage.state, TriageState::Expected);
}

TEST_F(Store, ABackupReplacesNothingUnaskedAndNeverTheDatabase) {
    import(storyNights());
    const QString target = scratch.write("copy.sqlite", "precious");
    EXPECT_THAT(errorOf([&] { backUp(scratch.database(), target, false); }), Says("was not replaced"));
    EXPECT_THAT(errorOf([&] { backUp(scratch.database(), scratch.database(), true); }), Says("the database itself"));
    backUp(scratch.database(), target, true);
    EXPECT_EQ(loadHistory(target)->builds.size(), 13U);
}

TEST_F(Store, TheGenerationRisesWithEveryChangeAndWithNothingElse) {
    import(storyNights());
    qint64 last = history()->generation;
    const auto rose = [&] {
        return std::exchange(last, storeGeneration(scratch.database())) < storeGeneration(scratch.database());
    };
    import(storyNights());
    loadAnalysis(scratch.database());
    EXPECT_FALSE(rose());
    storeEdit(scratch.database(), DirectionEdit{"x", Direction::Lower});
    EXPECT_TRUE(rose());
    undoLastEdit(scratch.database());
    EXPECT_TRUE(rose());
    removeImport(scratch.database(), 1);
    EXPECT_TRUE(rose());
}

} // namespace nightjar::test
