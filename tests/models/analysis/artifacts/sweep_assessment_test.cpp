#include "models/analysis/artifacts/attribution.h"
#include "models/analysis/artifacts/sweep_assessment.h"
#include "models/analysis/artifacts/sweep_diff.h"
#include "models/readers/artifacts/artifact_readers.h"
#include "tests/support/sweeps_fixture.h"

namespace nightjar::test {

using testing::Contains;
using testing::ElementsAre;

TEST(SweepAssessment, FollowsAReportsCountsAndNotItsFlag) {
    const auto judge = [](const Json& report) { return assessSweep(readParityReport(report)); };
    EXPECT_EQ(judge(parityReport(3, 2)).verdict, ArtifactVerdict::Pass);
    EXPECT_EQ(judge(parityReport(3, 1)).verdict, ArtifactVerdict::Inconclusive);
    EXPECT_EQ(judge(parityReport(1, 1)).verdict, ArtifactVerdict::Inconclusive);
    const Assessment varying = judge(parityReport(3, 2, 2));
    EXPECT_EQ(varying.verdict, ArtifactVerdict::Fail);
    EXPECT_EQ(varying.failing, QStringList{"moe_layer0.forward"});
    EXPECT_THAT(varying.warnings, ElementsAre(Says("passed: true")));
}

TEST_F(Sweeps, RankFilesAloneGiveTheCountsForAnyNumberOfRanks) {
    for (const int ranks : {1, 4, 8}) {
        const Artifact artifact = add(SyntheticSweep(ranks));
        EXPECT_EQ(artifact.sweep()->point(parityControl)->digestsPerRank, std::vector(ranks, 2));
        EXPECT_EQ(assess(artifact).verdict, ArtifactVerdict::Pass);
        EXPECT_EQ(assess(artifact).warnings.size(), ranks < 4 ? 1 : 0);
        EXPECT_THAT(assess(artifact).notes, ElementsAre(Says("Entropy differs between TP4 and TP1, as expected")));
    }
}

TEST_F(Sweeps, AVaryingPointFailsWhateverTheReportCounted) {
    scratch.write("sweep1/report.json", SyntheticSweep().report().dump());
    const Assessment assessment = assess(add(SyntheticSweep().set("tree", moePoint, digestOf('f'))));
    EXPECT_EQ(
        assessment.text(),
        "Fail. moe_layer0.forward gave different bits across 5 settings; it changes with NCCL_ALGO=allreduce:tree.");
    EXPECT_THAT(assessment.warnings, ElementsAre(Says("counts differ"), Says("passed: true")));
}

TEST_F(Sweeps, UnequalShardsAndDisagreeingRanksFail) {
    EXPECT_THAT(assess(add(SyntheticSweep().set("", "/points/logprob.tp1.lse", digestOf('f')))).text(),
                Says("Fail. The logprobs"));
    SyntheticSweep sweep;
    for (auto& [launch, ranks] : sweep.files)
        ranks[2]["points"]["moe_layer0.forward"] = digestOf('f');
    EXPECT_THAT(assess(add(sweep)).text(), Says("Fail. The ranks disagree on moe_layer0.forward"));
}

TEST_F(Sweeps, EveryKindOfGapIsInconclusiveAndNamed) {
    SyntheticSweep sweep;
    sweep.files["ring-ll"].clear();
    sweep.files["ring-simple"].erase(3);
    sweep.files["tree-ll"][0]["points"].erase("logprob.tp1.lse");
    sweep.files["tree-simple"][1]["status"] = "failed";
    const Assessment assessment = assess(add(sweep));
    EXPECT_EQ(assessment.verdict, ArtifactVerdict::Inconclusive);
    EXPECT_THAT(assessment.gaps,
                ElementsAre("ring-ll has no rank files", "ring-simple lacks the file of rank 3",
                            "tree-ll lacks the point logprob.tp1.lse", Says("tree-simple did not finish")));
}

TEST_F(Sweeps, MixedProvenanceWarnsAndAnotherGpusDigestsAreNotCompared) {
    SyntheticSweep sweep;
    sweep.set("default", "/environment/gpu", "Another GPU").set("default", moePoint, digestOf('f'));
    sweep.set("ring-ll", "/rl_kernel_commit", shaOfDay(9)).set("tree", "/provider_binary/sha256", digestOf('d'));
    const Assessment assessment = assess(add(sweep.set("tree-ll", "/tracked_tree_dirty", true)));
    EXPECT_EQ(assessment.verdict, ArtifactVerdict::Pass);
    EXPECT_THAT(assessment.warnings,
                ElementsAre(Says("dirty"), Says("2 provider binaries"), Says("2 commits"), Says("only within each")));
}

TEST_F(Sweeps, AttributionNamesAVariableItsRivalOrNoise) {
    const auto attributed = [this](const SyntheticSweep& sweep) {
        const Artifact artifact = add(sweep);
        return attribute(groupByDigest(*artifact.sweep(), *artifact.sweep()->point("moe_layer0.forward")));
    };
    SyntheticSweep tree = SyntheticSweep().set("tree", moePoint, digestOf('f'));
    EXPECT_THAT(attributed(tree).sentences,
                ElementsAre("NCCL_ALGO alone separates the groups.", Says("not ruled out")));

    const Attribution confounded = attributed(tree.set("tree", "/provider_binary/sha256", digestOf('d')));
    EXPECT_EQ(confounded.departures, "NCCL_ALGO=allreduce:tree, or with the binary");
    EXPECT_THAT(
        confounded.sentences,
        Contains("NCCL_ALGO=allreduce:tree coincides with the binary dddddddd, so the two cannot be told apart."));

    SyntheticSweep one = SyntheticSweep().set("ring-ll", moePoint, digestOf('f'));
    EXPECT_EQ(attributed(one).departures, "ring-ll");
    one.files["repeat"] = one.files["default"];
    EXPECT_THAT(attributed(one.set("repeat", "/repeat_of", "default")).sentences, Contains(Says("gave the same bits")));
    const Attribution noise = attributed(one.set("repeat", moePoint, digestOf('c')));
    EXPECT_EQ(noise.departures, "");
    EXPECT_THAT(noise.sentences, ElementsAre(Says("noise from run to run")));
}

TEST_F(Sweeps, ADiffComparesBitsOnlyOnOneGpu) {
    const Artifact before = add(SyntheticSweep());
    const auto change = [&](const SyntheticSweep& after, const QString& what) {
        const auto rows = diffSweeps(before, add(after));
        const SweepDifference& row = rows.at(std::ranges::find(rows, what, &SweepDifference::what) - rows.begin());
        return nameOf(row.change) + ' ' + row.remark;
    };
    SyntheticSweep other = SyntheticSweep(4, 1).set("", moePoint, digestOf('f'));
    EXPECT_EQ(change(other, "moe_layer0.forward"), "changed other bits");
    EXPECT_EQ(change(other, "logprob.tp4.lse"), "same same bits");
    EXPECT_EQ(change(other.set("", "/environment/gpu", "Another GPU"), "moe_layer0.forward"),
              "same bits not comparable");
    EXPECT_EQ(change(other.set("tree", moePoint, digestOf('c')), "verdict"), "worse ");
}

} // namespace nightjar::test
