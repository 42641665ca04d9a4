#include "tests/runner/kernel_checks/check_run.h"
#include "tests/runner/support/backend_test.h"

namespace nightjar::runner {
namespace {

using GemmCheck = BackendTest;

TEST_F(GemmCheck, PassesForBothLeavesWhileItsControlDiffers) {
    const auto artifact = artifact_of(small_check("gemm"), 0);
    EXPECT_EQ(artifact.at("kind"), "nightjar_kernel_check");
    EXPECT_EQ(artifact.at("verdict"), "pass");
    EXPECT_TRUE(artifact.at("error").is_null());
    const std::size_t variants = linked_backend() == Backend::cpu ? 6 : 8; // A GPU adds its portable kernel.
    EXPECT_EQ(cases_in(artifact, "TP invariance").size(), 3 * variants);
    EXPECT_EQ(cases_in(artifact, "Accuracy").size(), variants);
    for (const auto& accuracy : cases_in(artifact, "Accuracy")) {
        // Several roundings to BF16 must err by more than the library's single one.
        const auto& metrics = accuracy.at("metrics");
        EXPECT_GT(metrics.at("relative_error"), metrics.at("vendor_relative_error"));
        EXPECT_LT(metrics.at("relative_error"), 0.006);
    }

    const auto controls = cases_in(artifact, "Control: left fold");
    EXPECT_EQ(controls.size(), 6);
    for (const auto& control : controls) {
        EXPECT_EQ(control.at("outcome"), "observed");
        const auto& diagnosis = control.at("diagnosis");
        if (const int shards = std::stoi(control.at("axes").at("TP").get<std::string>()); shards == 2) {
            EXPECT_TRUE(diagnosis.is_null());
        } else {
            EXPECT_EQ(diagnosis.at("verdict"), "rounding");
            EXPECT_NEAR(diagnosis.at("differing").get<double>() / diagnosis.at("total").get<double>(), shards / 16.0,
                        0.05);
        }
    }
}

TEST_F(GemmCheck, FindsOneFlippedBit) {
    const auto artifact = artifact_of(small_check("gemm", {"--leaf", "wide", "--inject", "bitflip"}), 1);
    EXPECT_EQ(artifact.at("verdict"), "fail");
    EXPECT_EQ(artifact.at("local").at("inject"), "bitflip");
    EXPECT_EQ(artifact.at("options").at("leaf"), "wide");
    EXPECT_THAT(artifact.dump(), testing::Not(testing::HasSubstr("leaf 32,")));
    EXPECT_FALSE(failed_cases(artifact).empty());
    for (const auto& failed : failed_cases(artifact)) {
        EXPECT_EQ(failed.at("axes").at("TP"), "4");
        EXPECT_EQ(failed.at("diagnosis").at("differing"), 1);
    }
}

} // namespace
} // namespace nightjar::runner
