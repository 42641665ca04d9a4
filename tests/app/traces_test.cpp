#include "tests/app/cli_fixture.h"
#include "tests/app/window_fixture.h"
#include "tests/support/git_repository.h"
#include "tests/support/synthetic_trace.h"

#include <QAction>
#include <QDateTime>
#include <QDialog>
#include <QTreeWidget>

namespace nightjar::test {
namespace {

std::string traceWithGelu(double us, unsigned seed = 1) {
    SimulatedProgram program{.seed = seed};
    program.launches[1].us = us;
    return program.json().dump();
}

/// Twelve nights as AORTA's CI leaves them, slower from day 8. The two around that have a trace.
void writeTracedNights(const Scratch& scratch) {
    std::vector<Json> nights = nightsTaking(levels({{8, 10}, {4, 14}}));
    for (int day = 0; day < std::ssize(nights); ++day) {
        const QString sweep = QString(".nightly-eval/inference_offline/T/inference/day-%1/").arg(day);
        const QString folder = QString("ci/%1/").arg(day);
        for (Json& entry : nights[day]["entries"])
            entry["matrix_path"] = sweep + "matrix.json";
        scratch.write(folder + "gpu-nightly-results.json", nights[day].dump());
        if (day == 7 || day == 8)
            scratch.write(folder + sweep + "cells/baseline-local/inference/trial_0/trace.json",
                          traceWithGelu(day == 7 ? 1500 : 5500));
    }
}

} // namespace

class ProfileCli : public CliTest {};

TEST_F(ProfileCli, ComparesFilesAndFoldersAndExitsByTheJudgement) {
    const QString good = scratch.write("good.json", traceWithGelu(1500));
    ASSERT_EQ(QProcess::execute("gzip", {scratch.write("bad/rank0.json", traceWithGelu(4500))}), 0);
    scratch.write("bad/notes.txt", "no trace");
    const CommandResult worse = run({"profile", good, scratch.path("bad"), "--json"});
    EXPECT_EQ(worse.exitCode, 1);
    EXPECT_EQ(worse.json()["steps"], Json({5, 5}));
    EXPECT_NEAR(worse.json()["gpu_ms"][1].get<double>(), 13, 0.1);
    EXPECT_EQ(worse.json()["causes"][0]["operator"], "aten::gelu");
    EXPECT_EQ(run({"profile", scratch.path("bad"), good}).exitCode, 0);
    EXPECT_EQ(run({"profile", good, "--json"}).json()["kernels"][0]["calls"], 5);
    EXPECT_FALSE(QFile::exists(scratch.database()));

    scratch.write("bad/rank1.json.gz", readFile(scratch.path("bad/rank0.json.gz")).chopped(3).toStdString());
    const CommandResult cut = run({"profile", good, scratch.path("bad")});
    EXPECT_EQ(cut.exitCode, 2);
    EXPECT_THAT(cut.errors, Says("rank1.json.gz: the gzip data ends early"));
}

TEST_F(ProfileCli, TracesInAnArchiveAttachThemselvesAndExplainTheFinding) {
    writeTracedNights(scratch);
    const QString archive = scratch.path("ci.tar.gz");
    ASSERT_EQ(QProcess::execute("tar", {"-C", scratch.path("ci"), "-czf", archive, "."}), 0);
    EXPECT_THAT(run({"import", archive}).output, Says("2 traces"));
    EXPECT_THAT(run({"import", archive}).output, Says("Nothing added"));
    QFile::remove(archive);

    const CommandResult compared = run({"profile", "2019-01-08", "2019-01-09", "--cell", "inference_offline"});
    EXPECT_EQ(compared.exitCode, 1) << compared.errors.toStdString();
    const QString id = run({"findings", "--json"}).json().at(0)["id"].get<QString>();
    EXPECT_EQ(run({"profile", id}).output, compared.output);
    EXPECT_THAT(run({"summary", id}).output, testing::AllOf(Says("## Profile"), Says("`aten::gelu`")));
    EXPECT_THAT(run({"profile", "latest"}).errors, Says("has no trace"));

    EXPECT_EQ(run({"imports", "--remove", "1"}).exitCode, 0);
    import(nightsTaking(levels({{12, 10}})));
    EXPECT_THAT(run({"profile", "2019-01-08"}).errors, Says("has no trace"));
}

TEST_F(ProfileCli, OtherTracesGoToTheBuildThatIsNamedOrThatCameWithThem) {
    import(nightsTaking({10, 10}));
    const QString trace = scratch.write("trace.json", traceWithGelu(1500));
    EXPECT_EQ(run({"import", trace}).exitCode, 2);
    EXPECT_EQ(run({"import", trace, "--commit", shaOfDay(0)}).exitCode, 0);
    EXPECT_EQ(run({"profile", scratch.write("b.json", traceWithGelu(1500, 2)), "--attach", "latest"}).exitCode, 0);
    EXPECT_EQ(run({"profile", "2019-01-01", "latest", "--json"}).json()["judgement"], "same");

    scratch.write("out/gemm.trace.json", traceWithGelu(1500));
    for (int day = 2; day < 4; ++day) {
        scratch.write("out/night.json", night(day, {row("gemm::a", "pass", 1), row("copy::a", "pass", 1)}).dump());
        run({"import", scratch.path("out")});
    }
    EXPECT_EQ(run({"profile", "2019-01-03", "--cell", "gemm"}).exitCode, 0);
    EXPECT_THAT(run({"profile", "2019-01-04"}).errors, Says("has no trace"))
        << "the file was left from the night before";
}

TEST_F(ProfileCli, ReadsRocpd) {
    const QString path = scratch.path("1_results.db");
    ASSERT_EQ(
        QProcess::execute("python3",
                          {"-c", "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])", path,
                           "CREATE TABLE rocpd_kernel_dispatch_1 (name, start, [end], queue_id);"
                           "INSERT INTO rocpd_kernel_dispatch_1 VALUES ('scale.kd', 1000000, 3000000, 1), ('scale.kd', "
                           "4000000, 5000000, 1);"
                           "CREATE VIEW kernels AS SELECT * FROM rocpd_kernel_dispatch_1"}),
        0);
    const Json read = run({"profile", path, "--json"}).json();
    EXPECT_EQ(read["kernels"], Json::parse(R"([{"name": "scale", "calls": 2, "total_ms": 3.0}])"));
    EXPECT_EQ(read["idle_ms"][0], 1);
    import(nightsTaking({10}));
    EXPECT_THAT(run({"profile", scratch.database()}).errors, Says("not the one that rocprofv3 writes"));
}

TEST_F(ProfileCli, CapturesTheCulpritAndTheCommitBeforeIt) {
    GitRepository repository(scratch);
    scratch.write("10.json", traceWithGelu(1500));
    scratch.write("13.json", traceWithGelu(4500));
    const QString command = "sh bench.sh; . ./state; cp " + scratch.path("$ms.json") + " trace.json";
    repository.commit(6, [](int i) { return i >= 4 ? "ms=13" : "ms=10"; });
    const QStringList where{"--repo", repository.path(), "--json", "--", "sh", "-c", command};
    const QString id = run(QStringList{"bisect", "--good", repository.commits.first(), "--bad", "HEAD"} + where)
                           .json()["id"]
                           .get<QString>();

    const CommandResult captured = run(QStringList{"profile", id, "--capture", "--trace", "trace.json"} + where);
    ASSERT_EQ(captured.exitCode, 1) << captured.errors.toStdString();
    EXPECT_EQ(captured.json()["causes"][0]["operator"], "aten::gelu");
    EXPECT_THAT(captured.json()["source"][0].get<QString>(), Says(repository.commits[3]));
    EXPECT_EQ(run({"profile", id, "--json"}).json(), captured.json());
    EXPECT_EQ(run({"builds", "--json"}).json(), Json::array());

    const CommandResult stale =
        run(QStringList{"profile", id, "--capture", "--trace", scratch.path("10.json")} + where);
    EXPECT_EQ(stale.exitCode, 3);
    EXPECT_THAT(stale.errors, Says("did not write"));
    EXPECT_THAT(run(QStringList{"profile", id, "--capture"} + where).errors, Says("does not use PyTorch"));
}

class ProfileInWindow : public WindowTest {};

TEST_F(ProfileInWindow, TwoTracesOpenTheirDifferenceWithTheOlderFirst) {
    const QString bad = scratch.write("bad.json", traceWithGelu(4500));
    QFile good(scratch.write("good.json", traceWithGelu(1500)));
    ASSERT_TRUE(good.open(QIODevice::Append) &&
                good.setFileTime(QDateTime::currentDateTime().addDays(-1), QFile::FileModificationTime));
    window.importPaths({bad, good.fileName()});
    ASSERT_TRUE(eventually([&] { return text("Profile headline").contains("slower"); }));
    EXPECT_THAT(find<QWidget>("Waterfall").accessibleDescription(), Says("Before 10.0 ms, aten::gelu (slower) +"));
    EXPECT_TRUE(find<QWidget>("Timelines").isVisible());
    auto& tree = find<QTreeWidget>("Operators and kernels");
    EXPECT_EQ(tree.topLevelItem(0)->child(0)->text(0), "gelu_kernel");
    tree.sortByColumn(3, Qt::DescendingOrder);
    EXPECT_EQ(tree.topLevelItem(0)->text(0), "aten::mm");
    tree.setCurrentItem(tree.topLevelItem(0));
    click("Swap Sides");
    EXPECT_THAT(text("Profile headline"), Says("faster"));
    EXPECT_TRUE(window.workspace().history().isEmpty());
}

TEST_F(ProfileInWindow, AFindingShowsItsCausesAndOpensThem) {
    writeTracedNights(scratch);
    drop(scratch.path("ci"));
    ASSERT_TRUE(eventually([&] { return window.workspace().selectedFinding() != nullptr; }));
    EXPECT_THAT(text("Details"), Says("of it is in aten::gelu"));
    EXPECT_FALSE(find<QAction>("Profile Both…").isEnabled());
    find<QAction>("Show Profile").trigger();
    EXPECT_TRUE(eventually([&] { return text("Profile headline").contains("aten::gelu"); }));
}

} // namespace nightjar::test
