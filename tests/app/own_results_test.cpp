#include "tests/app/cli_fixture.h"
#include "tests/app/window_fixture.h"
#include "tests/support/loopback_server.h"

#include <QAction>
#include <QLineEdit>

namespace nightjar::test {
namespace {

/// As github-action-benchmark keeps it, with a run for each of the days.
std::string actionHistory(int first, int last) {
    Json runs = Json::array();
    for (int day = first; day <= last; ++day) {
        runs.push_back({{"commit", {{"id", shaOfDay(day)}}},
                        {"date", 1'600'000'000'000 + day * 86'400'000LL},
                        {"tool", "customSmallerIsBetter"},
                        {"benches", {{{"name", "gemm"}, {"unit", "ms"}, {"value", around(2, day)}}}}});
    }
    const Json data{{"repoUrl", "https://github.com/acme/Kernels"}, {"entries", {{"Benchmark", runs}}}};
    return "window.BENCHMARK_DATA = " + data.dump(2);
}

} // namespace

TEST_F(CliTest, ResultsListsTheValuesAndVerdictsOfOneRun) {
    scratch.write("in/a.csv", "name,latency_us\ngemm,1.5\ngemm,2.5\ngemm,9\n");
    scratch.write("in/junit.xml", R"(<testsuite><testcase classname="t" name="a"><failure/></testcase></testsuite>)");
    ASSERT_EQ(run({"import", scratch.path("in"), "--commit", "abcdef12", "--time", "2020-03-01", "--set", "cuda=13.1"})
                  .exitCode,
              0);
    const Json results = run({"results", "--build", "cuda=13.1", "--json"}).json();
    ASSERT_EQ(results.size(), 2U);
    EXPECT_EQ(results[0], Json::parse(R"({"cell": "gemm", "metric": "latency_us", "value": 2.5, "unit": "us",
        "direction": "lower", "verdict": "record", "samples": 3, "reasons": []})"));
    EXPECT_EQ(results[1]["metric"], nullptr);
    EXPECT_EQ(results[1]["verdict"], "fail");
    EXPECT_THAT(run({"results"}).output, Says("2.500 µs"));
    EXPECT_EQ(run({"check", "--max-age", "none"}).exitCode, 1);
    EXPECT_EQ(run({"import", scratch.path("in"), "--time", "soon"}).exitCode, 2);
}

TEST_F(CliTest, ASourceKeepsItsOptions) {
    scratch.write("in/gemm.csv", "N,Triton\n128,1.5\n");
    run({"source", "add", scratch.path("in"), "--lane", "weekly", "--set", "gpu=H100", "--column", "N=parameter",
         "--column", "Triton=value:ms"});
    EXPECT_EQ(run({"sync", "--json"}).json()["added"], 1);
    const Json build = run({"builds", "--json"}).json().at(0);
    EXPECT_EQ(build["lane"], "weekly");
    EXPECT_EQ(build["properties"]["gpu"], "H100");
}

TEST_F(WindowTest, AHistoryAtAUrlIsSyncedWithoutDuplicates) {
    LoopbackServer server;
    int newest = 2;
    server.respond = [&](const QString&) { return LoopbackServer::answer(200, actionHistory(newest - 2, newest)); };
    const auto reaches = [this](std::size_t builds) {
        return eventually([&] { return window.workspace().history().inLane("kernels").size() == builds; });
    };
    click("Follow a folder or URL…");
    find<QLineEdit>("Source location").setText(server.url("/data.js"));
    click("Add source");
    ASSERT_TRUE(reaches(3));
    newest = 3;
    find<QAction>("Refresh").trigger();
    ASSERT_TRUE(reaches(4));
    EXPECT_THAT(text("Sources status"), Says("Added 1 kernels build. 2 already stored."));
}

TEST_F(WindowTest, DroppedResultsComeIntoViewBesideAnotherLane) {
    importAndWait(storyNights());
    drop(scratch.write("data.js", actionHistory(0, 5)));
    EXPECT_TRUE(eventually([&] { return window.workspace().filter().lane.name == "kernels"; }));
}

TEST_F(WindowTest, ADroppedFolderAsksOnceForItsColumnsAndThenHasAHistory) {
    for (const int day : {1, 2, 3})
        scratch.write(QString("in/gemm-2020-03-0%1.csv").arg(day),
                      "N,<b>Triton\n128," + std::to_string(around(2, day)));
    drop(scratch.path("in"));
    ASSERT_TRUE(eventually([&] { return window.findChild<QLineEdit*>("Unit of <b>Triton") != nullptr; }));
    EXPECT_FALSE(find<QLineEdit>("Unit of N").isEnabled());
    find<QLineEdit>("Unit of <b>Triton").setText("TFLOPS");
    choose("Direction of <b>Triton", "Higher");
    click("Import");
    ASSERT_TRUE(eventually([&] { return window.workspace().history().builds.size() == 3; }));
    const Metric& metric = window.workspace().history().builds.at(2).results.at(0).measurements.at(0).metric;
    EXPECT_EQ(metric.unit, "TFLOPS");
    EXPECT_EQ(metric.direction, Direction::Higher);
}

} // namespace nightjar::test
