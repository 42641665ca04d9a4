#include "models/analysis/artifacts/assessment.h"
#include "models/workspace/document_tree.h"
#include "tests/support/sweeps_fixture.h"

namespace nightjar::test {

TEST_F(Sweeps, AReportAndItsRankFilesAreOneSweepInEitherOrder) {
    const QString runs = SyntheticSweep().write(scratch, "in/first");
    const QString report = scratch.write("in/elsewhere/copy.json", SyntheticSweep().report().dump());
    EXPECT_EQ(import(runs).added, 1);
    EXPECT_EQ(import(report).revised, 1);

    const SyntheticSweep later(4, 1);
    EXPECT_EQ(import(scratch.write("in/second/report.json", later.report().dump())).added, 1);
    EXPECT_EQ(import(later.write(scratch, "in/second")).revised, 1);
    EXPECT_EQ(import(scratch.path("in")).unchanged, 3);
    ASSERT_EQ(stored().size(), 2U);
    for (const Artifact& artifact : stored())
        EXPECT_EQ(artifact.parts.size(), 21U);
}

TEST_F(Sweeps, ASweepImportedWhileItRunsIsCompletedLater) {
    SyntheticSweep begun;
    begun.files["tree-simple"].clear();
    scratch.write("live/runs/tree-simple/rank-0.json.partial", R"({"status": "pas)");
    const ImportReport early = import(begun.write(scratch, "live"));
    EXPECT_TRUE(early.rejected.empty());
    EXPECT_EQ(assess(stored().at(0)).verdict, ArtifactVerdict::Inconclusive);
    EXPECT_EQ(import(SyntheticSweep().write(scratch, "live")).revised, 1);
    EXPECT_EQ(assess(stored().at(0)).verdict, ArtifactVerdict::Pass);
}

TEST_F(Sweeps, ALaterSweepThatAbortsIsNotTakenForPartOfAnEarlierOne) {
    add(SyntheticSweep());
    SyntheticSweep aborted;
    aborted.files["tree-ll"].erase(2);
    EXPECT_EQ(assess(add(aborted)).gaps.size(), 1);
    EXPECT_EQ(stored().size(), 2U);
}

TEST_F(Sweeps, AStaleReportIsASweepOfItsOwn) {
    scratch.write("reused/report.json", SyntheticSweep(4, 0).report().dump());
    EXPECT_EQ(import(SyntheticSweep(4, 1).write(scratch, "reused")).added, 2);
}

TEST_F(Sweeps, RankFilesInOneStreamAreToldApartByTheirSettings) {
    const SyntheticSweep sweep;
    std::string lines;
    for (const auto& [launch, ranks] : sweep.files) {
        for (const auto& [rank, file] : ranks)
            lines += file.dump() + '\n';
    }
    EXPECT_EQ(import(scratch.write("all.jsonl", lines)).added, 1);
    EXPECT_THAT(assess(stored().at(0)).text(), Says("Pass. All 4 points kept the same bits across 5 settings"));
}

TEST_F(Sweeps, ADamagedRankFileIsRejectedAndLeavesAGap) {
    SyntheticSweep sweep;
    sweep.files["tree-ll"][1]["points"]["moe_layer0.forward"] = "1234";
    const ImportReport report = import(sweep.write(scratch, "damaged"));
    EXPECT_THAT(report.remarks(),
                testing::ElementsAre(testing::AllOf(Says("tree-ll/rank-1.json"), Says("points.moe_layer0.forward"))));
    EXPECT_EQ(assess(stored().at(0)).gaps, QStringList{"tree-ll lacks the file of rank 1"});
}

TEST_F(Sweeps, OtherKindsAreKeptWithTheirOwnWordAndDisturbNoSweep) {
    const std::vector<std::tuple<QString, std::string, std::optional<ArtifactVerdict>>> others{
        {"runs/gate/rank-0.json", R"({"status": "passed", "scope": "tp4_gdn_layer0", "rank": 0})",
         ArtifactVerdict::Pass},
        {"art.json", R"({"kind": "qwen3_next_logprob_prior_art", "nccl_settings": [], "environment": 3})", {}},
        {"chain.json", R"({"schema_version": "qwen3-next-chain-v1", "passed": false, "cells": [{"passed": false}]})",
         ArtifactVerdict::Fail},
        {"compare.json", R"({"schema": "rlkernel.h3.full_chain.evidence.v1", "gate": {"hard_gate": "fail"}})",
         ArtifactVerdict::Fail},
        {"status.json", R"({"run_id": "r", "attempt": 1, "status": "running"})", {}},
        {"redaction.json", R"({"placeholders": {"<PATH>": 2}})", {}},
        {"SHA256SUMS", digestOf('a') + "  report.json\r\n", {}}};
    for (const auto& [name, text, verdict] : others)
        scratch.write("mixed/" + name, text);
    EXPECT_EQ(import(SyntheticSweep().write(scratch, "mixed")).text(), "Added 7 other artifacts and 1 parity sweep.");

    const std::vector<Artifact> artifacts = stored();
    const auto from = [&](const QString& name) {
        return artifacts.at(std::ranges::find(artifacts, scratch.path(name), &Artifact::source) - artifacts.begin());
    };
    EXPECT_EQ(assess(from("mixed")).verdict, ArtifactVerdict::Pass);
    for (const auto& [name, text, verdict] : others)
        EXPECT_EQ(assess(from("mixed/" + name)).verdict, verdict) << text;
    EXPECT_EQ(documentTree(scratch.database(), from("mixed/chain.json").mainDocumentId()).at(2).children.at(0).mark,
              Mark::Fail);
}

TEST_F(Sweeps, ThePublishedRankFilesGiveThePublishedCounts) {
    const QString folder = qEnvironmentVariable("NIGHTJAR_PUBLISHED_SWEEP");
    if (folder.isEmpty())
        GTEST_SKIP() << "set NIGHTJAR_PUBLISHED_SWEEP to a folder with runs/ and report.json";
    import(folder + "/runs");
    EXPECT_EQ(import(folder + "/report.json").revised, 1);
    EXPECT_FALSE(stored().at(0).sweep()->reportHasOtherCounts);
}

} // namespace nightjar::test
