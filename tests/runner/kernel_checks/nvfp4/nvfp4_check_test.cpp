#include "runner/kernel_checks/nvfp4/nvfp4_check.h"
#include "tests/runner/kernel_checks/quantised/quantised_test.h"

namespace nightjar::runner::nvfp4 {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Nvfp4Check : public quantised::QuantisedTest {
protected:
    /// The 8-row arm is the real one.
    void run_with_sixteen_rows(const std::function<void(Launch)>& stand_in) {
        run_check([&](const KernelCheckContext& context) {
            return check_nvfp4_kernel(context, [&](BlockRows rows, const Launch& launch) {
                rows == BlockRows::eight ? launch_kernel(rows, launch) : stand_in(launch);
            });
        });
    }
};

TEST_F(Nvfp4Check, PassesAndLogsBothLaunches) {
    const nlohmann::json artifact = artifact_of(small_check("nvfp4"), 0);
    EXPECT_EQ(artifact["verdict"], "pass");
    ASSERT_EQ(artifact["sections"].size(), 3);
    const nlohmann::json equal = artifact["sections"][1]["cases"].back();
    EXPECT_EQ(equal["expect"], "equal");
    EXPECT_EQ(equal["diagnosis"]["verdict"], "identical");
    EXPECT_EQ(equal["launch"].at("8-row blocks: K cuts of tile 0"),
              equal["launch"].at("16-row blocks: K cuts of tile 0"));
    EXPECT_NE(equal["launch"].at("8-row blocks: occupancy"), equal["launch"].at("16-row blocks: occupancy"));
}

TEST_F(Nvfp4Check, AnInjectedBitFlipFails) {
    const nlohmann::json artifact = artifact_of(small_check("nvfp4", {"--inject", "bitflip"}), 1);
    EXPECT_EQ(artifact["sections"][1]["cases"].back()["diagnosis"]["suspect"], "second");
}

TEST_F(Nvfp4Check, BlamesTheArmThatReadsTheWrongScales) {
    run_with_sixteen_rows([&](Launch launch) {
        std::vector<std::uint8_t> scales(static_cast<std::size_t>(launch.in.columns) * launch.in.depth / 16);
        device().download(scales.data(), launch.in.scales, scales.size());
        std::swap(scales[4], scales[5]);
        const Buffer<std::uint8_t> misread(device(), scales);
        launch.in.scales = misread.data();
        launch_kernel(BlockRows::sixteen, launch);
        device().synchronize();
    });
    EXPECT_THAT(failures_in(0), ElementsAre("16-row blocks against FP64", "8 against 16 rows"));
}

TEST_F(Nvfp4Check, RoundingIsObservedBetweenOtherCutsAndFailsBetweenEqualOnes) {
    run_with_sixteen_rows([&](Launch launch) {
        // An error of the size of FP32 rounding, large enough to flip some values whatever the cuts. Like rounding, it
        // spares the exact inputs, whose scale is 1/4.
        float scale = 0;
        device().download(&scale, launch.in.global_scales, sizeof scale);
        const Buffer<float> nudged(device(), std::vector{scale == 0.25F ? scale : scale * (1 + 0x1p-16F)});
        launch.in.global_scales = nudged.data();
        launch_kernel(BlockRows::sixteen, launch);
        device().synchronize();
    });
    EXPECT_THAT(failures_in(1), ElementsAre("8 against 16 rows"));
    EXPECT_THAT(case_named(1, "8 against 16 rows").detail, HasSubstr("same places"));
    EXPECT_EQ(case_named(2, "8 against 16 rows").outcome, CaseOutcome::observed);
}

TEST_F(Nvfp4Check, FailsAnArmThatDoesNotRepeat) {
    int launches = 0;
    run_with_sixteen_rows([&](const Launch& launch) {
        launch_kernel(BlockRows::sixteen, launch);
        if (++launches == 3)
            change(launch.out, [](Bf16& value) { value.bits ^= 1U; });
    });
    EXPECT_THAT(failures_in(0), ElementsAre("16-row blocks repeat"));
}

TEST_F(Nvfp4Check, FailsAnArmThatWritesBeforeItsOutput) {
    run_with_sixteen_rows([&](const Launch& launch) {
        launch_kernel(BlockRows::sixteen, launch);
        change(launch.out - 1, [](Bf16& value) { value = {}; });
    });
    EXPECT_THAT(case_named(0, "16-row blocks repeat").detail, HasSubstr("outside its output"));
    EXPECT_THAT(failures_in(0), Contains("16-row blocks repeat"));
}

} // namespace
} // namespace nightjar::runner::nvfp4
