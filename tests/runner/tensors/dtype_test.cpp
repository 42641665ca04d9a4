#include "runner/tensors/matrix_view.h"

#include <gtest/gtest.h>

#include <cmath>

namespace nightjar::runner {
namespace {

TEST(Dtype, DecodesFp16) {
    EXPECT_EQ(decode(Dtype::fp16, 0x0001), 0x1p-24F);
    EXPECT_EQ(decode(Dtype::fp16, 0x0400), 0x1p-14F);
    EXPECT_EQ(decode(Dtype::fp16, 0xC100), -2.5F);
    EXPECT_EQ(decode(Dtype::fp16, 0x7BFF), 65504);
    EXPECT_EQ(decode(Dtype::fp16, 0xFC00), -INFINITY);
    EXPECT_TRUE(std::isnan(decode(Dtype::fp16, 0x7C01)));
}

TEST(Dtype, RoundsEveryMidpointToEvenAndItsNeighboursToNearest) {
    for (const Dtype dtype : {Dtype::bf16, Dtype::fp16}) {
        for (std::uint32_t bits = 0; std::isfinite(decode(dtype, bits)); ++bits) {
            const double below = decode(dtype, bits);
            const double above = decode(dtype, bits + 1);
            const double midpoint = below + spacing_at(dtype, below) / 2;
            ASSERT_EQ(round_to(dtype, midpoint), bits % 2 == 0 ? below : above);
            ASSERT_EQ(round_to(dtype, std::nextafter(midpoint, 0)), below);
            ASSERT_EQ(round_to(dtype, -std::nextafter(midpoint, HUGE_VAL)), -above);
        }
    }
}

TEST(Dtype, CountsUlpsAcrossZero) {
    EXPECT_EQ(ulp_distance(Dtype::bf16, 0x8000, 0x0000), 0);
    EXPECT_EQ(ulp_distance(Dtype::fp16, 0x8002, 0x0001), 3);
    EXPECT_EQ(ulp_distance(Dtype::fp32, 0xFF7FFFFF, 0x7F7FFFFF), 0xFEFFFFFE);
}

} // namespace
} // namespace nightjar::runner
