#include "tests/runner/kernel_checks/check_run.h"
#include "tests/runner/support/backend_test.h"

#include <set>

namespace nightjar::runner {
namespace {

using FfnCheck = BackendTest;

TEST_F(FfnCheck, EveryCellOfEightRanksEqualsOneRankOnlyWithTheTree) {
    const auto artifact = artifact_of(small_check("ffn"), 0);
    EXPECT_EQ(artifact.at("verdict"), "pass");
    const double one_rank_error = cases_in(artifact, "One rank against FP64").at(0).at("metrics").at("relative_error");
    std::set<nlohmann::json> places;
    for (const auto& cell : cases_in(artifact, "Ablation matrix")) {
        const auto& axes = cell.at("axes");
        places.insert(axes);
        EXPECT_GT(cell.at("metrics").at("time_ms"), 0);
        if (axes.at("disable_split_k") == "on") {
            EXPECT_EQ(cell.at("outcome"), "pass") << axes;
            EXPECT_NEAR(cell.at("metrics").at("relative_error").get<double>(), one_rank_error, 1e-9) << axes;
        } else {
            EXPECT_EQ(cell.at("outcome"), "observed") << axes;
            EXPECT_LT(cell.at("metrics").at("relative_error"), 0.01) << axes;
            EXPECT_TRUE(axes.at("TP") == "1" || cell.at("diagnosis").at("differing") > 0) << axes;
        }
    }
    EXPECT_EQ(places.size(), 32);
}

TEST_F(FfnCheck, FindsOneFlippedBitOnTheLastRank) {
    const auto artifact = artifact_of(small_check("ffn", {"--ranks", "2", "--leaf", "wide", "--inject", "bitflip"}), 1);
    EXPECT_EQ(cases_in(artifact, "Ablation matrix").size(), 8);
    const auto failed = failed_cases(artifact);
    ASSERT_EQ(failed.size(), 1);
    EXPECT_EQ(failed[0].at("diagnosis").at("differing"), 1);
    EXPECT_EQ(failed[0].at("diagnosis").at("second"), "rank 1's share of y");
}

} // namespace
} // namespace nightjar::runner
