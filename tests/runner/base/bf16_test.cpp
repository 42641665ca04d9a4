#include "runner/base/bf16.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

namespace nightjar::runner {
namespace {

TEST(Bf16Rounding, GoesToNearestAndTiesToEven) {
    EXPECT_EQ(round_to_bf16(1 + 0x1p-8F), 1);
    EXPECT_EQ(round_to_bf16(1 + 0x3p-8F), 1 + 0x1p-6F);
    EXPECT_EQ(round_to_bf16(-1 - 0x1.01p-8F), -1 - 0x1p-7F);
    EXPECT_TRUE(std::isinf(round_to_bf16(3.4e38F)));
}

TEST(Bf16Rounding, KeepsEveryKindOfNan) {
    for (const std::uint32_t bits : {0x7F800001U, 0x7FFFFFFFU, 0xFFFFFFFFU})
        EXPECT_TRUE(std::isnan(round_to_bf16(std::bit_cast<float>(bits)))) << bits;
}

} // namespace
} // namespace nightjar::runner
