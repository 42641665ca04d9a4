// Devices with one deliberately wrong kernel, which the workload's ordinary checks must expose.

#include "runner/backends/cpu/cpu_device.h"
#include "runner/workloads/inference_checks.h"
#include "runner/workloads/workload.h"

#include <gmock/gmock.h>

namespace nightjar::runner {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string>
failed_checks(Device& device, int trials = 1,
              std::unique_ptr<Workload> (*set_up)(const WorkloadContext&) = set_up_inference_offline) {
    World alone;
    const WorkloadContext context{
        .device = device, .world = alone, .job = {}, .scale = Scale::small, .open_reference = [] {
            return std::make_unique<CpuDevice>();
        }};
    const auto workload = set_up(context);
    std::vector<std::string> names;
    for (int trial = 0; trial < trials; ++trial) {
        for (const Check& check : workload->run_trial().checks) {
            if (!check.passed)
                names.push_back(check.name);
        }
    }
    return names;
}

TEST(WrongKernel, NoneIsReportedForARightOne) {
    CpuDevice device;
    EXPECT_THAT(failed_checks(device, 2), IsEmpty());
}

TEST(WrongKernel, SoftmaxThatIgnoresTheScores) { // A single token's logits cannot show this.
    struct : CpuDevice {
        void causal_softmax(std::span<Bf16> scores, int length, float) override {
            CpuDevice::causal_softmax(scores, length, 0);
        }
    } device;
    EXPECT_THAT(failed_checks(device), ElementsAre("agrees with the CPU"));
}

TEST(WrongKernel, MatmulThatDropsItsLastTerm) {
    struct : CpuDevice {
        void matmul(const Matmul& product) override {
            Matmul shortened = product;
            shortened.k -= product.k >= 512 ? 1 : 0; // Only the feed-forward layer's widest sum.
            CpuDevice::matmul(shortened);
        }
    } device;
    EXPECT_THAT(failed_checks(device), ElementsAre("agrees with the CPU"));
}

TEST(WrongKernel, DeviceWhoseBitsChangeBetweenTrials) {
    struct : CpuDevice {
        int scans = 0;
        TensorScan scan(std::span<const Bf16> values) override {
            constexpr int scans_to_end_of_first_trial = 6 * 8; // Warm-up, four steps and the repeat, of eight passes.
            TensorScan result = CpuDevice::scan(values);
            result.hash += ++scans > scans_to_end_of_first_trial ? 1 : 0;
            return result;
        }
    } device;
    EXPECT_THAT(failed_checks(device, 2), ElementsAre("same in every trial"));
}

/// In a range of scans, two rows of the tensor have changed places. No sum can tell.
struct RowSwapper : CpuDevice {
    int scans = 0;
    int first_swapped = std::numeric_limits<int>::max();
    int last_swapped = first_swapped;
    std::size_t row_width = 64;

    TensorScan scan(std::span<const Bf16> values) override {
        std::vector seen(values.begin(), values.end());
        ++scans;
        if (scans >= first_swapped && scans <= last_swapped && seen.size() >= 2 * row_width)
            std::ranges::swap_ranges(std::span(seen).first(row_width), std::span(seen).last(row_width));
        return CpuDevice::scan(seen);
    }
};

TEST(WrongKernel, SwappedRowsKeepTheChecksumButAreNotRepeatable) {
    const auto set_up_llm = [](const WorkloadContext& context) { return set_up_llm_determinism(context, {12, 1}); };
    for (const auto& [set_up, stem] : {std::pair{&set_up_inference_offline, std::string("logits")},
                                       {&set_up_training_fsdp, "output"},
                                       {+set_up_llm, "output"}}) {
        RowSwapper device;
        World alone;
        const WorkloadContext context{.device = device, .world = alone, .job = {}, .scale = Scale::small};
        const auto workload = set_up(context);
        const int before = device.scans;
        const Trial sound = workload->run_trial();
        ASSERT_TRUE(sound.passed());

        // From 55% to 75% of a trial lies within its last measured step or pass, or the one before.
        const int scans_of_a_trial = device.scans - before;
        device.first_swapped = device.scans + scans_of_a_trial * 11 / 20;
        device.last_swapped = device.scans + scans_of_a_trial * 3 / 4;
        const Trial swapped = workload->run_trial();
        EXPECT_EQ(swapped.metrics.at(stem + "_checksum"), sound.metrics.at(stem + "_checksum"));
        EXPECT_NE(swapped.metrics.at(stem + "_hash"), sound.metrics.at(stem + "_hash"));
        EXPECT_THAT(swapped.checks,
                    testing::Contains(testing::FieldsAre("repeatable", false, testing::_, Fault::divergence)));
    }
}

TEST(WrongKernel, BackwardPassesThatSkipAnOperation) {
    struct : CpuDevice {
        void gelu_backward(std::span<Bf16>, std::span<const Bf16>) override {}
        void softmax_backward(std::span<Bf16>, std::span<const Bf16>, int, float) override {}
    } wrong;
    CpuDevice right;
    for (const auto set_up : {set_up_training_ddp, set_up_training_fsdp}) {
        EXPECT_THAT(failed_checks(right, 1, set_up), IsEmpty());
        EXPECT_THAT(failed_checks(wrong, 1, set_up), ElementsAre("agrees with the CPU"));
    }
}

TEST(WrongKernel, AnUnsteadyEmbeddingGradientIsNamed) {
    struct : CpuDevice {
        int passes = 0;
        void embed_backward(std::span<Bf16> table, std::span<const Bf16> rows,
                            std::span<const std::int32_t> tokens) override {
            CpuDevice::embed_backward(table, rows, tokens);
            if (++passes == 3) // After the warm-up and the first pass.
                table[5].bits ^= 1U;
        }
    } device;
    World alone;
    const WorkloadContext context{.device = device, .world = alone, .job = {}, .scale = Scale::small};
    const Trial trial = set_up_llm_determinism(context, {12, 1})->run_trial();
    EXPECT_FALSE(trial.passed());
    EXPECT_EQ(trial.metrics.at("ranks_with_divergence"), 1);
    EXPECT_THAT(trial.checks.at(1).detail, testing::HasSubstr("rank 0, in embedding and head, gradient of table:"));
}

TEST(WrongKernel, OtherTokensFailTheirCheck) {
    EXPECT_FALSE(check_decoded_tokens(std::vector{18164, 25151, 19262, 0}).passed);
}

} // namespace
} // namespace nightjar::runner
