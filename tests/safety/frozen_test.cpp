#include "models/store/database.h"
#include "models/store/documents.h"
#include "models/store/history_loader.h"
#include "models/store/import_log.h"
#include "models/store/source_store.h"
#include "tests/safety/safety_fixture.h"

#include <QDir>
#include <QRegularExpression>

// What tests/fixtures/freeze.py stored.
namespace nightjar::test {
namespace {

using testing::ElementsAre;

/// Without comments and layout, which may change.
QStringList definitionsIn(const QString& database) {
    return querySql(database, "SELECT sql FROM sqlite_master ORDER BY name")
        .replaceInStrings(QRegularExpression(R"(--[^\n]*|\s)"), "");
}

void expectNights(const History& history, const QString& database) {
    const BuildList gate = history.inLane(gateLane);
    ASSERT_EQ(gate.size(), 12U);
    EXPECT_EQ(history.inLane("canary").size(), 1U);
    EXPECT_EQ(history.inLane("team/gate").at(0)->project, "team");
    EXPECT_EQ(gate[0]->label(), "gate 2020-01-01");
    EXPECT_EQ(gate[0]->source, "/data/feed/data.json");
    EXPECT_EQ(gate[11]->properties.value("rocm"), "7.2.0");
    EXPECT_EQ(gate[11]->commit.shortId(), "cccccccc");
    EXPECT_EQ(gate[1]->revision, 2);
    EXPECT_EQ(storedDocument(database, gate[1]->id).at("unknown_key"), "revised");
    EXPECT_EQ(runOn(database, {"export", "--lane", "gate", "--all-revisions"}).json().size(), 13U);

    const Result& smoke = gate[0]->results.at(0);
    EXPECT_EQ(smoke.cell, smokeCell);
    EXPECT_EQ(smoke.verdict, Verdict::Pass);
    EXPECT_EQ(smoke.value(stepTimeMetric), 201);
    EXPECT_EQ(smoke.value("tokens_per_sec"), 4000);
    EXPECT_EQ(smoke.bounds.at(0).limit, 3000);
    EXPECT_EQ(smoke.entry, "gpu_smoke");
    EXPECT_EQ(smoke.metric("tokens_per_sec").unit, "tokens/s");
    ASSERT_NE(smoke.matrix, nullptr);
    EXPECT_THAT(smoke.matrix->stepTimesMs, ElementsAre(200, 201, 202));
    EXPECT_THAT(smoke.matrix->failureHints, ElementsAre("a hint"));
    EXPECT_EQ(history.baselines.value({}).value(smokeCell).at(0).limit, 250);
}

void expectArtifacts(const History& history) {
    ASSERT_EQ(history.artifacts.size(), 4U);
    const Artifact& sweep = *history.sweeps().at(0);
    EXPECT_EQ(dateText(sweep.time), "2020-01-09");
    EXPECT_EQ(dateText(sweep.fileTime), "2020-01-26");
    EXPECT_EQ(sweep.sweep()->rankFiles().size(), 4U);
    EXPECT_THAT(sweep.sweep()->points,
                testing::Contains(testing::Field(&ParityPoint::digestsPerRank, ElementsAre(2, 2))));
    QStringList others;
    for (const Artifact& artifact : history.artifacts) {
        if (artifact.sweep() == nullptr)
            others << (artifact.check() != nullptr ? artifact.check()->cases.at(0).name : artifact.kind());
    }
    EXPECT_THAT(others, testing::UnorderedElementsAre("one row", "rlkernel.synthetic"));
}

void expectLocalRuns(const History& history) {
    ASSERT_EQ(history.reproductions.size(), 2U);
    const Reproduction& ofCell = history.reproductions[0];
    const Build& run = *history.inLane(localLane).at(0);
    EXPECT_EQ(ofCell.localBuildId, run.id);
    EXPECT_EQ(history.latestReproduction(*history.inLane(gateLane).back(), smokeCell), &ofCell);
    EXPECT_THAT(ofCell.command, testing::Contains("/opt/nightjar/nightjar-runner"));
    EXPECT_NE(ofCell.explanation, "");
    EXPECT_TRUE(run.local);
    EXPECT_GT(run.results.at(0).value(stepTimeMetric), 0);
    EXPECT_THAT(history.annotations.acceptedBaselines, ElementsAre(std::pair(smokeCell, run.generatedAt)));

    const Artifact& sweep = *history.sweeps().at(1);
    EXPECT_EQ(history.reproductions[1].localArtifactId, sweep.id);
    EXPECT_TRUE(sweep.provenance().local);
    EXPECT_TRUE(sweep.sweep()->hasReport);
    EXPECT_NE(sweep.sweep()->point("embedding.forward"), nullptr);
}

void expectEdits(const Annotations& annotations, const QString& database) {
    ASSERT_EQ(annotations.exclusions.size(), 1U);
    EXPECT_EQ(annotations.exclusions[0].targetText(), smokeCell + " in gate 2020-01-05");
    EXPECT_EQ(annotations.exclusions[0].reason, "a noisy neighbour");
    EXPECT_EQ(annotations.adjusted(guessMetric("tokens_per_sec")).direction, Direction::Lower);
    EXPECT_THAT(querySql(database, "SELECT state FROM edits WHERE undone"), ElementsAre("fixed"));
    EXPECT_EQ(annotations.splitParts.size(), 1);

    // The finding and its part are found again, under the ids that they had.
    QMap<QString, Triage> found;
    for (const Json& one : runOn(database, {"findings", "--json"}).json()) {
        if (one.at("kind") == "regression" && one.at("state") == "acknowledged")
            found[one.at("id").get<QString>()] = {TriageState::Acknowledged, one.at("note").get<QString>(),
                                                  one.at("issue").get<QString>()};
    }
    EXPECT_TRUE(found == annotations.triage);
    EXPECT_THAT(found.values(),
                testing::AllOf(testing::SizeIs(2), testing::Each(Triage{TriageState::Acknowledged, "bisecting",
                                                                        "https://example.org/issues/1"})));
}

void expectEverything(const QString& database) {
    const HistoryPtr history = loadHistory(database);
    expectNights(*history, database);
    expectArtifacts(*history);
    expectLocalRuns(*history);
    expectEdits(history->annotations, database);
    const Source source = loadSources(database).at(0);
    EXPECT_EQ(source.location, "/data/feed");
    EXPECT_THAT(loadSeenFiles(database, source.id).keys(), ElementsAre("/data/feed/data.json"));
    EXPECT_EQ(listImports(database).size(), 3U);
    EXPECT_EQ(listImports(database).at(2).project, "team");
}

} // namespace

class Frozen : public testing::TestWithParam<int> {
protected:
    Scratch scratch;
};

TEST_P(Frozen, OpensWhole) {
    expectEverything(thaw(GetParam(), scratch.path("frozen.sqlite")));
}

TEST(FrozenExperiments, KeepTheirStepsAndCulprit) {
    const Scratch scratch;
    const Json bisection = runOn(thaw(5, scratch.path("frozen.sqlite")), {"experiments", "--json"}).json().at(0);
    EXPECT_EQ(bisection["culprits"].at(0)["subject"], "Change 2");
    EXPECT_GE(bisection["runs"], 6);
}

TEST_P(Frozen, UndoesItsEditsInOrder) {
    const QString database = thaw(GetParam(), scratch.path("frozen.sqlite"));
    const auto standing = querySql(database, "SELECT id FROM edits WHERE NOT undone").size();
    for (qsizetype i = 0; i < standing; ++i)
        ASSERT_EQ(runOn(database, {"undo"}).exitCode, 0);
    const Annotations left = loadHistory(database)->annotations;
    EXPECT_GT(standing, 4);
    EXPECT_TRUE(left.triage.isEmpty() && left.exclusions.empty() && left.directions.isEmpty() && !left.lastEdit);
}

TEST(Migration, GainsWhatSchema4KeptOnlyInTheDocumentAndLosesNoValue) {
    const Scratch scratch;
    const QString database = thaw(4, scratch.database());
    executeSql(database, R"(UPDATE documents SET body = replace(json_remove(json_set(body, '$.build.gpu', 'MI300X',
        '$.entries[0].metrics.throughput', json('{"tokens_per_sec": 4000, "loss": 123456}')), '$.entries[0].metrics.summary'),
        '123456', 'NaN') WHERE id = (SELECT id FROM builds WHERE lane = 'canary'))");
    const HistoryPtr history = loadHistory(database);
    const Build& build = *history->inLane("canary").at(0);
    EXPECT_EQ(build.properties.value("gpu"), "MI300X");
    EXPECT_EQ(build.results.at(0).value("tokens_per_sec"), 4000);
    EXPECT_TRUE(std::isnan(build.results.at(0).measured("loss").value_or(0)));
}

TEST_P(Frozen, IsBackedUpWhole) {
    const QString database = thaw(GetParam(), scratch.path("frozen.sqlite"));
    ASSERT_EQ(runOn(database, {"backup", scratch.path("backup")}).exitCode, 0);
    EXPECT_EQ(contentOf(scratch.path("backup")), contentOf(database));
    expectEverything(scratch.path("backup"));
}

TEST_P(Frozen, HasTheSchemaThatTheScriptsStillMake) {
    const QString frozen = thaw(GetParam(), scratch.path("frozen.sqlite"));
    for (int version = firstReleasedSchema; version <= GetParam(); ++version)
        executeSql(scratch.database(), "BEGIN;" + readFile(QString(":/schema/%1.sql").arg(version)) + "COMMIT");
    EXPECT_THAT(querySql(frozen, "PRAGMA user_version"), ElementsAre(QString::number(GetParam())));
    EXPECT_EQ(definitionsIn(frozen), definitionsIn(scratch.database()));
}

INSTANTIATE_TEST_SUITE_P(Schema, Frozen, testing::Range(firstReleasedSchema, currentSchema + 1));

} // namespace nightjar::test
