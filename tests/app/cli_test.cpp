#include "tests/app/cli_fixture.h"

#include <QDir>

namespace nightjar::test {

TEST_F(CliTest, ImportReportsCountsAndExitsTwoOnARejection) {
    const QString good = scratch.write("good.json", Json(storyNights()).dump());
    const CommandResult result = run({"import", good, scratch.path("absent.json"), "--json"});
    EXPECT_EQ(result.exitCode, 2);
    EXPECT_EQ(result.json()["added"], 13);
    EXPECT_EQ(result.json()["ignored"], Json::array());
    EXPECT_EQ(result.json()["rejected"],
              Json::array({{{"path", scratch.path("absent.json")}, {"reason", "no such file or folder"}}}));
    EXPECT_EQ(run({"import", good, "--json"}).json()["unchanged"], 13);
}

TEST_F(CliTest, BuildsCoverAllLanesUnlessOneIsNamed) {
    import(storyNights());
    EXPECT_EQ(run({"builds", "--json"}).json().size(), 13U);
    const Json expected{{"generated_at", "2019-01-31T06:00:00.250000+00:00"},
                        {"lane", "canary"},
                        {"status", "broken"},
                        {"rocm", nullptr},
                        {"torch", nullptr},
                        {"hip", nullptr},
                        {"head_sha", shaOfDay(30)},

                        {"counts", {{"pass", 0}, {"fail", 0}, {"record", 0}, {"skip", 0}}},
                        {"repository", "https://github.com/ROCm/aorta"},
                        {"properties", Json::object()}};
    EXPECT_EQ(run({"builds", "--lane", "canary", "--json"}).json().at(1), expected);
    EXPECT_EQ(run({"builds", "--json", "--db", scratch.path("other.sqlite")}).json(), Json::array());
}

TEST_F(CliTest, SeriesGivesNullWhereNothingWasMeasured) {
    import(storyNights());
    const Json series = run({"series", "inference_offline", "mean_step_time_ms", "--json"}).json();
    EXPECT_EQ(series.front(),
              (Json{{"generated_at", "2019-01-01T03:00:00.250000+00:00"}, {"value", 40.0}, {"verdict", "pass"}}));
    EXPECT_EQ(series.back()["value"], nullptr);
    EXPECT_EQ(series.back()["verdict"], "skip");
    EXPECT_THAT(run({"series", "inference_offline", "typo"}).errors, Says("tokens_per_sec"));
}

TEST_F(CliTest, AnExportImportsAsTheSameHistory) {
    import(storyNights());
    ASSERT_EQ(run({"export", "-o", scratch.path("out.json")}).exitCode, 0);
    EXPECT_EQ(run({"import", scratch.path("out.json"), "--json"}).json()["unchanged"], 13);
    EXPECT_EQ(run({"export", "-o", scratch.path("no/such/folder.json")}).exitCode, 3);
}

TEST_F(CliTest, ReproduceRunsStoresAndShowsInTheSummary) {
    import(storyNights());
    const QStringList reproduce{
        "reproduce", "inference_offline", "--build", "canary:2019-01-04", "--backend", "cpu", "--scale", "small",
        "--json"};
    EXPECT_EQ(run(reproduce + QStringList{"--dry-run"}).json()["command"][0], Json(builtProgram("nightjar-runner")));
    EXPECT_EQ(run({"builds", "--lane", "local", "--json"}).json().size(), 0U);

    const CommandResult clean = run(reproduce);
    EXPECT_EQ(clean.exitCode, 0);
    EXPECT_EQ(clean.json()["outcome"], "inconclusive");
    EXPECT_EQ(clean.json()["verdict"], "pass");
    EXPECT_THAT(run({"summary", "--build", "canary:2019-01-04"}).output, Says("own verdict is **pass**"));

    EXPECT_EQ(run(reproduce + QStringList{"--inject", "nan"}).exitCode, 1);
    EXPECT_THAT(run({"summary", "inference_offline", "--build", "canary:2019-01-04"}).output,
                Says("(nan) was injected"));
    EXPECT_EQ(run({"builds", "--lane", "local", "--json"}).json().size(), 2U);
}

TEST_F(CliTest, AMissingRunnerOrDisplayExitsThree) {
    const ScopedVariable missing("NIGHTJAR_RUNNER", scratch.path("absent"));
    const CommandResult result = run({"reproduce", "gpu_smoke"});
    EXPECT_EQ(result.exitCode, 3);
    EXPECT_THAT(result.errors, Says("The runner is missing"));
    EXPECT_EQ(run({"--sample"}).exitCode, 3);
}

TEST_F(CliTest, BadUsageExitsTwo) {
    import(storyNights());
    for (const QStringList& arguments : QList<QStringList>{{"bulids"},
                                                           {"builds", "--nope"},
                                                           {"import"},
                                                           {"series", "x", "y"},
                                                           {"summary", "--build", "1999-01-01"},
                                                           {"reproduce", "gpu_smoke", "--build", "2019-01-21"},
                                                           {"reproduce", "gpu_smoke", "--ranks", "3"}}) {
        const CommandResult result = run(arguments);
        EXPECT_EQ(result.exitCode, 2) << arguments.join(' ').toStdString();
        EXPECT_EQ(result.output, "");
    }
}

TEST_F(CliTest, ImportedTextCannotSteerTheTerminal) {
    import({night(0, {}, {.rocm = "7\x1b[2J"})});
    EXPECT_THAT(run({"builds"}).output, Says("7 [2J"));
}

/// NIGHTJAR_PUBLISHED_RESULTS names a copy of the nightly's own `results` folder.
TEST_F(CliTest, PublishedResultsImportWithoutRemarks) {
    const QString folder = qEnvironmentVariable("NIGHTJAR_PUBLISHED_RESULTS");
    if (folder.isEmpty() || !QDir(folder).exists())
        GTEST_SKIP() << "NIGHTJAR_PUBLISHED_RESULTS names no folder";
    const CommandResult result = run({"import", folder, "--json"});
    EXPECT_EQ(result.errors, "");
    EXPECT_GT(result.json()["added"], 0);
    EXPECT_EQ(run({"export"}).json().size(), result.json()["added"]);
}

} // namespace nightjar::test
