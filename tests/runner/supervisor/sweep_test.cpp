#include "runner/parity/verdict.h"
#include "tests/runner/support/runner_process.h"

#include <gmock/gmock.h>

#include <csignal>

namespace nightjar::runner {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

/// Real sweeps on the CPU, all into one folder.
class ParitySweep : public testing::Test {
protected:
    /// They add in different orders.
    static constexpr const char* two_settings = "mpi-basic-linear,mpi-ring";
    static constexpr const char* cheap_point = "o_proj_partials.deterministic";

    Arguments sweep(const Arguments& more) const {
        Arguments arguments{"parity", "--backend", "cpu", "--out", m_folder.path()};
        arguments.insert(arguments.end(), more.begin(), more.end());
        return arguments;
    }

    json report() const { return json::parse(read_file(m_folder / "report.json")); }
    json rank_file(const std::string& setting, int rank) const {
        return json::parse(read_file(m_folder / ("runs/" + setting + "/rank-" + std::to_string(rank) + ".json")));
    }

    std::vector<std::string> varying_points() const {
        const json points = report().at("points");
        std::vector<std::string> names;
        for (const auto& point : points.items()) {
            if (point.value().at("distinct_digests_per_rank") != json{1, 1, 1, 1})
                names.push_back(point.key());
        }
        return names;
    }

    void expect_in_report(const char* expected) const {
        const json all = report();
        const json wanted = json::parse(expected);
        for (const auto& item : wanted.items())
            EXPECT_EQ(all.at(item.key()), item.value()) << item.key();
    }

    ScratchFolder m_folder;
};

TEST_F(ParitySweep, OnlyTheControlVariesAndAPartOfTheSweepGivesTheSameDigests) {
    RunnerProcess whole(sweep({}));
    ASSERT_EQ(whole.exit_code(), 0) << whole.log();
    EXPECT_THAT(whole.output(), HasSubstr("\nVerdict: pass. All 17 points kept the same bits across 7 settings"));
    EXPECT_EQ(report().at("points").size(), 18U);
    EXPECT_THAT(varying_points(), ElementsAre(parity::control_point));
    expect_in_report(R"({"deterministic_points_invariant": true, "tp4_equals_tp1": true, "nccl_all_reduce_varies": true,
        "entropy_tiled_tp4_equals_tp1": true, "passed": true, "verdict": "pass",
        "repeat_of": {"mpi-default-repeat": "mpi-default"}, "repeat_varying_points": [], "failed_settings": {}})");
    const json ring = rank_file("mpi-ring", 2);
    EXPECT_EQ(ring.at("status"), "passed");
    EXPECT_EQ(ring.at("mpi_settings"), json::parse(R"({"coll_tuned_allreduce_algorithm": "ring"})"));
    EXPECT_EQ(ring.at("points").size(), 21U); // With three flags.
    // Its value is up to the matrix library.
    EXPECT_EQ(report().at("full_logits_match_gathered"), ring.at("points").at("full_logits.matches_gathered"));
    EXPECT_EQ(ring.at("extra_points").size(), 2U);
    EXPECT_EQ(ring.at("local").at("sweep_id"), report().at("local").at("sweep_id"));
    EXPECT_EQ(rank_file("mpi-default-repeat", 0).at("repeat_of"), "mpi-default");
    const json unforced = rank_file("mpi-default", 2).at("points");
    ASSERT_NE(unforced.at(parity::control_point), ring.at("points").at(parity::control_point));

    // The user's own choice of algorithm must not reach the ranks.
    RunnerProcess part(
        sweep({"--settings", "mpi-default", "--points", "moe_layer0.input_grad,logprob.tp1.lse", "--json"}),
        {.variables = {{"OMPI_MCA_coll_tuned_use_dynamic_rules", "1"},
                       {"OMPI_MCA_coll_tuned_allreduce_algorithm", "ring"}}});
    EXPECT_EQ(part.exit_code(), 1);
    EXPECT_EQ(json::parse(part.output()), report());
    expect_in_report(R"({"verdict": "inconclusive", "tp4_equals_tp1": null, "entropy_tp4_equals_tp1": null})");
    const json points = rank_file("mpi-default", 2).at("points");
    EXPECT_EQ(points.size(), 3U);
    for (const auto& point : points.items())
        EXPECT_EQ(point.value(), unforced.at(point.key())) << point.key();
    EXPECT_NE(ring.at("local").at("sweep_id"), report().at("local").at("sweep_id"));
    EXPECT_FALSE(std::filesystem::exists(m_folder / "runs/mpi-ring"));
}

TEST_F(ParitySweep, APlainCollectiveFailsExactlyItsBlocksPoints) {
    RunnerProcess runner(sweep({"--settings", two_settings, "--plain-collective", "attention"}));
    EXPECT_EQ(runner.exit_code(), 1);
    EXPECT_THAT(varying_points(),
                ElementsAre("attention_layer3.forward", "attention_layer3.input_grad", parity::control_point));
    expect_in_report(R"({"verdict": "fail", "passed": false, "tp4_equals_tp1": true, "failed_settings": {}})");
    EXPECT_EQ(report().at("local").at("plain_collective"), json{"attention"});
    EXPECT_THAT(runner.output(), testing::ContainsRegex("attention_layer3.forward +2 +2 +2 +2 +VARIES"));
}

TEST_F(ParitySweep, ACrashKeepsTheEvidenceAndTheSweepGoesOn) {
    RunnerProcess runner(sweep({"--settings", "mpi-default-repeat,mpi-ring", "--inject", "crash", "--progress"}));
    EXPECT_EQ(runner.exit_code(), 1);
    EXPECT_TRUE(has_no_children());
    expect_in_report(R"({"verdict": "inconclusive", "passed": false, "deterministic_points_invariant": true,
        "failed_settings": {"mpi-ring": "The worker of rank 3 crashed with SIGSEGV."}})");
    const json crashed = rank_file("mpi-ring", 3);
    EXPECT_EQ(crashed.at("status"), "failed");
    EXPECT_EQ(crashed.at("points").size(), 9U);
    EXPECT_EQ(rank_file("mpi-default-repeat", 3).at("status"), "passed");
    EXPECT_THAT(runner.output(),
                AllOf(StartsWith(R"({"v":1,"event":"start")"),
                      HasSubstr(R"("cell":"parity","stage":"mpi-ring (2 of 3): attention")"),
                      testing::EndsWith(R"("done":300,"total":300})"
                                        "\n"
                                        R"({"v":1,"event":"result","cell":"parity","verdict":"inconclusive"})"
                                        "\n")));
}

TEST_F(ParitySweep, AHangKeepsTheEvidenceAndNamesTheRank) {
    RunnerProcess runner(
        sweep({"--settings", "mpi-ring", "--points", cheap_point, "--inject", "hang", "--timeout", "6"}));
    EXPECT_EQ(runner.exit_code(), 1);
    EXPECT_TRUE(has_no_children());
    const json hung = rank_file("mpi-ring", 3);
    EXPECT_THAT(hung.at("error").get<std::string>(), AllOf(HasSubstr("timed out after 6 s"), HasSubstr("rank 3")));
    EXPECT_EQ(hung.at("points").size(), 1U);
}

TEST_F(ParitySweep, AStopKeepsTheEvidenceAndASecondSweepIsKeptOut) {
    RunnerProcess runner(sweep({"--points", cheap_point, "--inject", "hang"}));
    ASSERT_TRUE(runner.wait_for_log("(2 of 8): o_proj"));
    RunnerProcess second(sweep({}));
    EXPECT_EQ(second.exit_code(), 3);
    EXPECT_THAT(second.last_log_line(), HasSubstr("another sweep"));

    runner.send_signal(SIGTERM);
    EXPECT_EQ(runner.exit_code(), 3);
    EXPECT_TRUE(has_no_children());
    expect_in_report(R"({"verdict": "inconclusive", "passed": false})");
    EXPECT_EQ(report().at("settings").size(), 2U);
    EXPECT_EQ(rank_file("mpi-default", 0).at("points").size(), 2U);
    EXPECT_THAT(rank_file("mpi-basic-linear", 0).at("error").get<std::string>(), HasSubstr("SIGTERM"));
}

TEST_F(ParitySweep, OtherPeoplesFilesAreLeftAlone) {
    for (const std::string name : {"report.json", "runs/default/rank-0.json", "runs/notes.txt"}) {
        const std::string content = R"({"provider": "qwen3-next-shared-cuda-forward-v1"})";
        std::filesystem::create_directories(m_folder / "runs/default");
        std::ofstream(m_folder / name) << content;
        RunnerProcess runner(sweep({}));
        EXPECT_EQ(runner.exit_code(), 2);
        EXPECT_THAT(runner.last_log_line(), HasSubstr(name + " is not from a sweep of this runner"));
        EXPECT_EQ(read_file(m_folder / name), content);
        std::filesystem::remove(m_folder / name);
    }
}

TEST_F(ParitySweep, ASweepThatCannotStartLeavesTheEarlierOne) {
    const std::string earlier = R"({"provider": "nightjar-runner-cpu-v1", "local": {"sweep_id": "1"}})";
    std::ofstream(m_folder / "report.json") << earlier;
    RunnerProcess runner(sweep({"--launcher", m_folder / "no-such-launcher"}));
    EXPECT_EQ(runner.exit_code(), 3);
    EXPECT_THAT(runner.last_log_line(), HasSubstr("no-such-launcher"));
    EXPECT_EQ(read_file(m_folder / "report.json"), earlier);
}

TEST_F(ParitySweep, BadUsageExitsWithTwoAndWritesNothing) {
    const std::vector<std::pair<Arguments, std::string>> mistakes{
        {{"parity"}, "--out"},
        {sweep({"--ranks", "2"}), "takes --ranks 4, not 2"},
        {sweep({"--settings", "mpi-ring,ring-ll-c1"}), "cpu backend has no setting 'ring-ll-c1'"},
        {sweep({"--points", "moe"}), "unknown point 'moe'"},
        {sweep({"--plain-collective", "logprob"}), "--plain-collective"},
        {sweep({"--inject", "nan"}), "--inject"},
        {sweep({"--json", "--progress"}), "excludes"},
    };
    for (const auto& [arguments, words] : mistakes) {
        RunnerProcess runner(arguments);
        EXPECT_EQ(runner.exit_code(), 2) << words;
        EXPECT_THAT(runner.last_log_line(), AllOf(StartsWith("nightjar-runner: "), HasSubstr(words)));
    }
    EXPECT_TRUE(std::filesystem::is_empty(m_folder.path()));
}

TEST(ParityList, NamesAGpusSettingsOnAnyMachine) {
    const json list = json::parse(RunnerProcess({"parity", "--list", "--backend", "cuda", "--json"}).output());
    EXPECT_EQ(list.at("backend"), "cuda");
    EXPECT_EQ(list.at("points").size(), 18U);
    ASSERT_EQ(list.at("settings").size(), 14U);
    EXPECT_EQ(list.at("settings").at(4), json::parse(R"({"name": "ring-ll128-cdefault", "repeat_of": null, "variables":
        {"NCCL_ALGO": "Ring", "NCCL_PROTO": "LL128", "NCCL_MAX_NCHANNELS": null, "NCCL_MIN_NCHANNELS": null}})"));
    EXPECT_EQ(list.at("settings").back().at("repeat_of"), "default");
}

} // namespace
} // namespace nightjar::runner
