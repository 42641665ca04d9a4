#include "models/analysis/findings/reopening.h"
#include "models/experiments/artifact_experiments.h"
#include "models/report/finding_text.h"
#include "models/store/annotation_store.h"
#include "tests/support/sweeps_fixture.h"

namespace nightjar::test {

class SweepFindings : public Sweeps {
protected:
    Artifact addOn(int day, const SyntheticSweep& sweep) {
        Artifact artifact = add(sweep);
        storeEdit(scratch.database(), DateEdit{artifact.name, Timestamp(std::chrono::days(day))});
        return artifact;
    }

    const std::vector<Finding>& findings() {
        analysis = loadAnalysis(scratch.database());
        return analysis->findings;
    }

    static SyntheticSweep failing(int day) { return SyntheticSweep(4, day).set("tree", moePoint, digestOf('f')); }

    AnalysisPtr analysis;
};

TEST_F(SweepFindings, FailuresInARowAreOneFindingThatKeepsItsIdAndTriage) {
    addOn(1, SyntheticSweep(4, 1));
    addOn(3, failing(3));
    const QString id = findings().at(0).id;
    storeEdit(scratch.database(),
              TriageEdit{id, {TriageState::Acknowledged}, scopeOf(*analysis, analysis->findings.at(0))});
    addOn(2, failing(2).set("", "/environment/nccl", "2.30.0"));
    ASSERT_EQ(findings().size(), 1U);
    const Finding& finding = findings().front();
    EXPECT_EQ(finding.id, id);
    EXPECT_EQ(finding.triage.state, TriageState::Acknowledged);
    EXPECT_EQ(dateText(finding.since()), "1970-01-03");
    EXPECT_THAT(sentencesOf(*analysis, finding).join(' '), Says("nccl 2.29.7 → 2.30.0"));
}

TEST_F(SweepFindings, OnlyALaterPassOfThatPointAndSettingOnThatGpuEndsOne) {
    addOn(2, failing(2));
    addOn(3, SyntheticSweep(4, 3).set("", "/environment/gpu", "Another GPU"));
    SyntheticSweep fewerSettings(4, 4);
    fewerSettings.files.erase("tree-ll");
    addOn(4, fewerSettings);
    const Artifact good = addOn(1, SyntheticSweep(4, 1));
    EXPECT_TRUE(findings().at(0).isActive());
    storeEdit(scratch.database(), DateEdit{good.name, Timestamp(std::chrono::days(5))});
    EXPECT_FALSE(findings().at(0).isActive());
}

TEST_F(SweepFindings, AnIncompleteSweepIsOneAndAnUntellingSweepIsNone) {
    addOn(1, SyntheticSweep(4, 1).set("", "/points/" + parityControl.toStdString(), digestOf('a')));
    EXPECT_TRUE(findings().empty());
    SyntheticSweep aborted(4, 2);
    aborted.files["tree-ll"].clear();
    addOn(2, aborted);
    EXPECT_EQ(findings().at(0).kind, FindingKind::Missing);
    addOn(3, SyntheticSweep(4, 3));
    EXPECT_FALSE(findings().at(0).isActive());
}

TEST_F(SweepFindings, ACleanRerunCountsOnlyWithTheSameProgramAndADeliberateFaultNever) {
    const auto ours = [this](SyntheticSweep sweep, const Json& plainBlocks = Json::array()) {
        return add(
            sweep.set("", "/local",
                      {{"sweep_id", std::to_string(folders)}, {"scale", "full"}, {"plain_collective", plainBlocks}}));
    };
    const auto outcome = [](const Artifact& target, const Artifact& local) {
        Reproduction run;
        judgeRerun(&target, local, run);
        return run.outcome;
    };
    const Artifact deliberate = ours(failing(0), {"moe"});
    EXPECT_TRUE(findings().empty());
    const Artifact upstream = add(failing(0));
    const Artifact clean = ours(SyntheticSweep());
    EXPECT_EQ(outcome(upstream, clean), Outcome::Inconclusive);
    EXPECT_EQ(outcome(upstream, deliberate), Outcome::Inconclusive);
    EXPECT_EQ(outcome(upstream, ours(failing(0))), Outcome::Reproduced);
    EXPECT_EQ(outcome(ours(failing(0)), clean), Outcome::NotReproduced);
}

} // namespace nightjar::test
