// The cells through the real runner, on the backend that this program is linked with.

#include "runner/backends/fault_injector.h"
#include "tests/runner/support/backend_test.h"
#include "tests/runner/support/runner_process.h"

#include <gmock/gmock.h>

namespace nightjar::runner {
namespace {

using testing::HasSubstr;

class Cells : public BackendTest {
protected:
    static std::string backend() { return std::string(name_of(linked_backend())); }
    static bool on_gpu() { return linked_backend() != Backend::cpu; }

    static nlohmann::json summary_of(const Arguments& arguments) {
        RunnerProcess runner(small_run(arguments, backend()));
        EXPECT_EQ(runner.exit_code(), 0) << runner.log();
        return runner.entry()["metrics"]["summary"];
    }

    static void expect_caught(const std::string& cell, const std::string& injection, const std::string& fault,
                              const std::string& reason) {
        SCOPED_TRACE(cell);
        RunnerProcess runner(small_run({cell, "--inject", injection}, backend()));
        EXPECT_EQ(runner.exit_code(), 1) << runner.log();
        EXPECT_EQ(runner.report()["local"]["inject"], injection);
        auto entry = runner.entry();
        EXPECT_EQ(entry["verdict"], "fail");
        EXPECT_EQ(entry["local"]["fault"], fault);
        EXPECT_THAT(entry["reasons"].at(0).get<std::string>(), HasSubstr(reason));
        EXPECT_EQ(entry[fault == "crash" ? "error_count" : "failed_count"], 1);
        EXPECT_EQ(entry["metrics"]["summary"], nlohmann::json::object());
    }
};

TEST_F(Cells, SmokeSumsToEight) {
    auto summary = summary_of({"gpu_smoke"});
    EXPECT_EQ(summary["n"], 8);
    EXPECT_EQ(summary["expected"], 8);
    EXPECT_EQ(summary["sum"], 8);
}

TEST_F(Cells, InferenceRunsTheNightlysRecipeByDefault) {
    RunnerProcess runner({"run", "inference_offline", "--backend", backend(), "--out", "report.json"});
    ASSERT_EQ(runner.exit_code(), 0) << runner.log();
    EXPECT_THAT(runner.log(), HasSubstr("decoded 18164, 25151, 19262, 31949;"));
    auto entry = runner.entry();
    EXPECT_EQ(entry["local"]["scale"], "full");
    EXPECT_EQ(entry["local"]["checks"].size(), on_gpu() ? 4U : 3U);
    auto summary = entry["metrics"]["summary"];
    EXPECT_EQ(summary["parameter_count"], 33'170'432);
    EXPECT_EQ(summary["decoded_tokens"], 496);
    EXPECT_EQ(summary["batch_size"], 4);
    EXPECT_EQ(summary["prompt_len"], 128);
    EXPECT_EQ(summary["generate_tokens"], 32);
    EXPECT_DOUBLE_EQ(summary["tokens_per_sec"].get<double>(), 4000 / summary["decode_latency_ms"].get<double>());
    for (const char* time : {"startup_sec", "prefill_latency_ms", "step_time_p50", "step_time_p99"})
        EXPECT_GT(summary.at(time).get<double>(), 0) << time;
}

TEST_F(Cells, InferenceRepeatsAcrossTrialsAndProcessesAndFollowsTheSeed) {
    const auto first = summary_of({"inference_offline"});
    const auto repeated = summary_of({"inference_offline", "--trials", "3"});
    const auto reseeded = summary_of({"inference_offline", "--seed", "1"});
    for (const char* metric : {"logits_checksum", "logits_hash"}) {
        EXPECT_EQ(repeated.at(metric), first.at(metric)) << metric;
        EXPECT_NE(reseeded.at(metric), first.at(metric)) << metric;
    }
}

TEST_F(Cells, CatchAFlippedBit) {
    expect_caught("gpu_smoke", "bitflip", "corruption", "The sum is 7.5");
    expect_caught("inference_offline", "bitflip", "divergence", "changed the logits of decode pass 7");
}

TEST_F(Cells, CatchANan) {
    expect_caught("gpu_smoke", "nan", "non_finite", "nan");
    expect_caught("inference_offline", "nan", "non_finite", "hold 1 NaN");
}

TEST_F(Cells, CatchACrash) {
    expect_caught("gpu_smoke", "crash", "crash", "SIGSEGV");
    expect_caught("inference_offline", "crash", "crash", "SIGSEGV");
}

TEST_F(Cells, ShowASlowdownInTheirTimesAndNotInTheirBits) {
    auto slow = summary_of({"inference_offline", "--inject", "slow"});
    // A sleep never ends early, so this holds on a machine of any speed and load.
    EXPECT_GE(slow.at("decode_latency_ms").get<double>(), FaultInjector::least_delay_ms);
    EXPECT_EQ(slow["logits_checksum"], summary_of({"inference_offline"})["logits_checksum"]);
}

} // namespace
} // namespace nightjar::runner
