// The cells of several ranks through the real runner and mpirun, on the backend that this program is linked with.

#include "runner/backends/cpu/cpu_device.h"
#include "runner/backends/fault_injector.h"
#include "runner/nn/trainable_model.h"
#include "runner/protocol/messages.h"
#include "runner/workloads/catalog.h"
#include "tests/runner/support/backend_test.h"
#include "tests/runner/support/runner_process.h"

#include <gmock/gmock.h>

#include <cmath>

namespace nightjar::runner {
namespace {

using testing::HasSubstr;

class RankedCells : public BackendTest {
protected:
    static std::string backend() { return std::string(name_of(linked_backend())); }

    /// One cell of each workload, and `more`.
    static Arguments each_workload(const Arguments& more) {
        Arguments arguments{"training_ddp", "training_fsdp", "race", "llm_determinism::moe4-bf16-12L"};
        arguments.insert(arguments.end(), more.begin(), more.end());
        return arguments;
    }

    static nlohmann::json entries_of(const Arguments& arguments, int exit_code) {
        RunnerProcess runner(small_run(arguments, backend()));
        EXPECT_EQ(runner.exit_code(), exit_code) << runner.log();
        EXPECT_TRUE(has_no_children());
        return runner.report().at("entries");
    }

    static std::vector<double> checksums_of(const nlohmann::json& entries) {
        std::vector<double> checksums;
        for (const auto& entry : entries) {
            for (const char* metric : {"output_checksum", "output_hash"})
                checksums.push_back(entry.at("metrics").at("summary").at(metric));
        }
        return checksums;
    }

    static void expect_failure(const nlohmann::json& entry, const std::string& fault, const std::string& reason) {
        SCOPED_TRACE(entry.at("entry").dump());
        EXPECT_EQ(entry.at("verdict"), "fail");
        EXPECT_EQ(entry.at("local").at("fault"), fault);
        EXPECT_THAT(entry.at("reasons").at(0).get<std::string>(), HasSubstr(reason));
    }
};

TEST_F(RankedCells, AllSixteenPassAtSmallScale) {
    Arguments names;
    for (const Cell& cell : all_cells())
        names.push_back(cell.id());
    const auto entries = entries_of(names, 0);
    ASSERT_EQ(entries.size(), 16U);
    for (const auto& entry : entries) {
        const std::string name = entry.at("entry");
        SCOPED_TRACE(name);
        const bool alone = name == "gpu_smoke" || name == "inference_offline";
        const int ranks = alone ? 1 : (name.ends_with("_8gpu") ? 8 : 2);
        const auto& summary = entry.at("metrics").at("summary");
        EXPECT_EQ(entry.at("verdict"), "pass");
        EXPECT_EQ(entry.at("local").at("ranks"), ranks);
        EXPECT_EQ(summary.value("world_size", 1), ranks);
        EXPECT_GT(entry.at("metrics").at("mean_step_time_ms"), 0);
        EXPECT_GT(summary.at("startup_sec"), 0);
        EXPECT_TRUE(summary.contains(name == "inference_offline" ? "logits_checksum" : "output_checksum"));
        EXPECT_THAT(summary.at(name == "inference_offline" ? "logits_hash" : "output_hash").get<double>(),
                    testing::AllOf(testing::Ge(0), testing::Lt(0x1p32)));
    }
    EXPECT_EQ(entries.at(4).at("metrics").at("summary").at("layers_verified"), 15);
    EXPECT_EQ(entries.at(8).at("metrics").at("summary").at("num_experts"), 4);
}

TEST_F(RankedCells, TrainingReachesTheNightlysLossesByDefault) {
    RunnerProcess runner({"run", "training_ddp", "training_fsdp", "--backend", backend(), "--out", "report.json"});
    ASSERT_EQ(runner.exit_code(), 0) << runner.log();
    auto report = runner.report();
    auto ddp = report["entries"][0]["metrics"]["summary"];
    auto fsdp = report["entries"][1]["metrics"]["summary"];
    EXPECT_NEAR(ddp["final_loss"].get<double>(), 6.936875, 5e-4);
    EXPECT_EQ(ddp["parameter_count"], 656'896);
    EXPECT_EQ(ddp["ranks_with_divergence"], 0);
    EXPECT_NEAR(fsdp["final_loss"].get<double>(), 254.40, 0.1);
    EXPECT_EQ(fsdp["parameter_count"], 2'361'856);
    EXPECT_THAT(report["local"]["libraries"]["MPI"].get<std::string>(), HasSubstr("MPI"));
}

TEST_F(RankedCells, RepeatTheirBitsAcrossTrialsAndProcessesAndFollowTheSeed) {
    const auto checksums = checksums_of(entries_of(each_workload({}), 0));
    const auto repeated = entries_of(each_workload({"--trials", "3"}), 0);
    EXPECT_EQ(checksums_of(repeated), checksums);
    EXPECT_THAT(checksums_of(entries_of(each_workload({"--seed", "1"}), 0)),
                testing::Pointwise(testing::Ne(), checksums));
    const auto& spread = repeated.at(0).at("local").at("step_time_spread_ms");
    EXPECT_LT(spread.at("min"), spread.at("max"));
}

TEST_F(RankedCells, TakeAnyNumberOfRanksAndSaySo) {
    for (const auto& entry : entries_of(each_workload({"--ranks", "3"}), 0)) { // Three does not divide the units.
        EXPECT_EQ(entry.at("metrics").at("summary").at("world_size"), 3);
        EXPECT_EQ(entry.at("local").at("notes").at(0), "3 ranks ran where the nightly has 2.");
    }
    RunnerProcess alone(small_run({"llm_determinism::bf16-12L", "--ranks", "1"}, backend()),
                        {.variables = {{"PATH", "/nowhere"}}});
    EXPECT_EQ(alone.exit_code(), 0) << alone.log();
    EXPECT_EQ(alone.entry()["local"]["ranks"], 1);
}

TEST_F(RankedCells, NameWhereABitFlipped) {
    const auto entries = entries_of(each_workload({"--inject", "bitflip"}), 1);
    expect_failure(entries.at(0), "divergence", "The final weights of rank 1 differ from rank 0's.");
    expect_failure(entries.at(1), "divergence", "first on rank 1, in the weights after step 4:");
    expect_failure(entries.at(2), "corruption",
                   "On rank 1: Against layer 0, the block output of layer 2 (iteration 4)");
    // The damage reaches rank 0 too, through the gradients, but later.
    expect_failure(entries.at(3), "divergence", "first on rank 1, in layer 1, output:");
}

TEST_F(RankedCells, NameTheRankWithANan) {
    for (const auto& entry : entries_of(each_workload({"--inject", "nan"}), 1))
        expect_failure(entry, "non_finite", "first on rank 1, in ");
}

TEST_F(RankedCells, NameTheRankThatCrashed) {
    for (const auto& entry : entries_of(each_workload({"--inject", "crash"}), 1))
        expect_failure(entry, "crash", "rank 1 crashed with SIGSEGV");
}

TEST_F(RankedCells, NameTheRankThatHangs) {
    // The timeout must outlast the start-up on a busy machine.
    const std::string timeout = linked_backend() == Backend::cpu ? "5" : "15";
    for (const auto& entry : entries_of(each_workload({"--inject", "hang", "--timeout", timeout}), 1))
        expect_failure(entry, "hang", "a collective that rank 1 never reached");
}

TEST_F(RankedCells, ShowASlowdownInTheirTimesAndNotInTheirBits) {
    const auto slow = entries_of(each_workload({"--inject", "slow"}), 0);
    for (const auto& entry : slow)
        EXPECT_GE(entry.at("metrics").at("mean_step_time_ms"), FaultInjector::least_delay_ms);
    EXPECT_EQ(checksums_of(slow), checksums_of(entries_of(each_workload({}), 0)));
}

TEST_F(RankedCells, StopAtTheFirstFailureOnlyOnRequest) {
    const auto counts = [](const Arguments& arguments, int exit_code) {
        const auto entry = entries_of(arguments, exit_code).at(0);
        return std::vector<int>{entry.at("trials"), entry.at("passed_count"), entry.at("failed_count"),
                                entry.at("error_count")};
    };
    using testing::ElementsAre;
    EXPECT_THAT(counts({"race", "--trials", "3", "--until-failure"}, 0), ElementsAre(3, 3, 0, 0));
    EXPECT_THAT(counts({"race", "--trials", "3", "--until-failure", "--inject", "nan"}, 1), ElementsAre(1, 0, 1, 0));
    EXPECT_THAT(counts({"race", "--trials", "3", "--inject", "nan"}, 1), ElementsAre(3, 0, 3, 0));
}

TEST_F(RankedCells, GradientsAreTheMeanOfEachRanksOwn) {
    constexpr int ranks = 3;
    OpenBlas::limit_threads(1); // Its bits depend on the number of threads.
    RunnerProcess runner(
        small_run({"training_ddp", "training_fsdp", "--ranks", std::to_string(ranks), "--save-tensors", "saved"},
                  backend()),
        {.variables = {{"OPENBLAS_NUM_THREADS", "1"}}});
    ASSERT_EQ(runner.exit_code(), 0) << runner.log();
    const TrainingShape shape{{.vocabulary = 256, .width = 64, .heads = 4, .ffn_width = 256, .blocks = 2}, 2, 32};
    const auto device = open_device();
    for (const auto& [name, make_model] :
         {std::pair{"ddp", &make_trainable_mlp}, {"fsdp", &make_trainable_transformer}}) {
        const auto model = make_model(*device, shape, {}, nightly_seed);
        std::vector<double> mean(parameter_count(model->parameters().layout()));
        std::vector<double> magnitude(mean.size());
        for (int rank = 0; rank < ranks; ++rank) {
            RandomStream stream(nightly_seed + 7919 * (rank + 1));
            model->load({stream.tokens(shape.rows(), 256), stream.tokens(shape.rows(), 256)});
            model->forward();
            model->backward();
            const auto own = model->parameters().download_whole(model->parameters().own_gradients());
            for (std::size_t i = 0; i < own.size(); ++i) {
                mean[i] += double{widen(own[i])} / ranks;
                magnitude[i] += std::abs(double{widen(own[i])}) / ranks;
            }
        }
        const std::string file = runner.file(std::string("saved/") + name + "_gradients.npy");
        std::vector<float> saved(mean.size());
        const std::size_t bytes = std::span(saved).size_bytes();
        ASSERT_GT(file.size(), bytes);
        file.copy(reinterpret_cast<char*>(saved.data()), bytes, file.size() - bytes);
        // Two additions and the division each round once. The smallest normal number allows for flushing to zero.
        const double relative = std::pow(1 + bf16_unit_roundoff, ranks) - 1;
        for (std::size_t i = 0; i < mean.size(); ++i)
            ASSERT_NEAR(saved[i], mean[i], relative * magnitude[i] + 0x1p-126) << name << ", element " << i;
    }
}

} // namespace
} // namespace nightjar::runner
