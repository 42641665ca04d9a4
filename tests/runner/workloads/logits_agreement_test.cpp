#include "runner/nn/random_stream.h"
#include "runner/workloads/inference_checks.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace nightjar::runner {
namespace {

class Agreement : public testing::Test {
protected:
    bool holds() {
        agreement.compare_row(got, want);
        agreement.compare_row(want, want); // A good row must not hide a bad one.
        return agreement.holds();
    }

    LogitsAgreement agreement{4};
    std::vector<Bf16> want = RandomStream(3).normal(32000);
    std::vector<Bf16> got = want;
};

TEST_F(Agreement, NeedsSomethingCompared) {
    EXPECT_FALSE(agreement.holds());
}

TEST_F(Agreement, AllowsOneUnitInTheLastPlaceEverywhere) {
    for (Bf16& value : got)
        ++value.bits;
    EXPECT_TRUE(holds());
}

TEST_F(Agreement, CatchesOneWrongElementThatTheRowErrorHides) {
    got[77] = narrow(widen(got[77]) + 0.15F);
    EXPECT_FALSE(holds());
    EXPECT_EQ(agreement.outliers(), 1U);
    EXPECT_LT(agreement.worst_row_error(), agreement.row_bound());
}

TEST_F(Agreement, CatchesASmallBiasThatNoElementShows) {
    for (Bf16& value : got)
        value = narrow(widen(value) + 0.02F);
    EXPECT_FALSE(holds());
    EXPECT_EQ(agreement.outliers(), 0U);
}

TEST_F(Agreement, FailsOnNanOrInfinityOnEitherOrBothSides) {
    for (const float bad : {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity()}) {
        got[5] = narrow(bad);
        for (const auto& [left, right] : {std::pair{&got, &want}, {&want, &got}, {&got, &got}}) {
            LogitsAgreement fresh(4);
            fresh.compare_row(*left, *right);
            fresh.compare_row(want, want);
            EXPECT_FALSE(fresh.holds()) << bad;
        }
    }
}

} // namespace
} // namespace nightjar::runner
