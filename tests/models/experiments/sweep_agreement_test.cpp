// Real sweeps on the CPU. What the runner says of each must be what the application says of its files.

#include "models/analysis/artifacts/sweep_assessment.h"
#include "models/readers/artifacts/artifact_readers.h"
#include "tests/support/sweeps_fixture.h"

#include <QProcess>

#include <fstream>

namespace nightjar::test {

class SweepAgreement : public Sweeps {
protected:
    /// Gives the runner's report.
    Json expectBothSay(const QString& verdict, const QString& settings, const QStringList& more = {}) const {
        const QString folder = scratch.path("sweep");
        QProcess process;
        process.start(builtProgram("nightjar-runner"),
                      QStringList{"parity", "--backend", "cpu", "--out", folder, "--settings", settings, "--points",
                                  "attention_layer3.forward,embedding.weight_grad"} +
                          more);
        EXPECT_TRUE(process.waitForFinished(-1));
        EXPECT_EQ(process.exitCode(), verdict == "pass" ? 0 : 1) << process.readAllStandardError().toStdString();

        Json report = Json::parse(std::ifstream(folder.toStdString() + "/report.json"));
        EXPECT_EQ(report.at("verdict"), verdict.toStdString());
        const Assessment ofReport = assessSweep(readParityReport(report));
        EXPECT_EQ(ofReport.word(), verdict);
        EXPECT_EQ(report.at("reason"), ofReport.reason.toStdString());
        import(folder);
        EXPECT_EQ(assess(stored().at(0)).word(), verdict);
        return report;
    }

    const QString twoOrdersOfAddition = "mpi-basic-linear,mpi-ring";
};

TEST_F(SweepAgreement, AWholeSweepPassesUnlessItsReportAloneTellsOfMore) {
    const Json whole = expectBothSay("pass", twoOrdersOfAddition);
    Json stopped = whole;
    stopped["local"]["planned_settings"].push_back("mpi-rabenseifner");
    EXPECT_THAT(assessSweep(readParityReport(stopped)).text(),
                Says("Inconclusive. The sweep is incomplete: mpi-rabenseifner"));
    Json disagreeing = whole;
    disagreeing["disagreeing_points"].push_back("attention_layer3.forward");
    EXPECT_THAT(assessSweep(readParityReport(disagreeing)).text(), Says("Fail. The ranks disagree on attention"));
}

TEST_F(SweepAgreement, AVaryingPointFails) {
    expectBothSay("fail", twoOrdersOfAddition, {"--plain-collective", "attention"});
}

TEST_F(SweepAgreement, ACrashedRankLeavesItOpenEvenIfTheOtherLaunchesWouldPass) {
    const Json report =
        expectBothSay("inconclusive", "mpi-basic-linear,mpi-nonoverlapping,mpi-ring", {"--inject", "crash"});
    EXPECT_EQ(report.at("nccl_all_reduce_varies"), true);
    EXPECT_EQ(report.at("passed"), false);
}

TEST_F(SweepAgreement, ACrashedRankHidesNoVaryingPoint) {
    expectBothSay("fail", "mpi-basic-linear,mpi-nonoverlapping,mpi-ring",
                  {"--inject", "crash", "--plain-collective", "attention"});
}

TEST_F(SweepAgreement, OneSettingAndItsRepeatShowNothing) {
    expectBothSay("inconclusive", "mpi-default-repeat");
}

} // namespace nightjar::test
