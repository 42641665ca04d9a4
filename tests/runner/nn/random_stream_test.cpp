#include "runner/nn/random_stream.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace nightjar::runner {
namespace {

TEST(RandomStream, DrawsPyTorchsTokens) {
    EXPECT_EQ(RandomStream(1234).tokens(4, 32000), (std::vector{9775, 9171, 806, 13365}));
}

TEST(RandomStream, DrawsPyTorchsNormalValues) {
    const auto values = RandomStream(1234).normal(16);
    EXPECT_EQ(widen(values[0]), round_to_bf16(-0.1117F));
    EXPECT_EQ(widen(values[1]), round_to_bf16(-0.4966F));
    EXPECT_EQ(widen(values[2]), round_to_bf16(0.1631F));
}

TEST(RandomStream, MatricesFillTheRangeThatTheirInputWidthSets) {
    const auto [least, most] = std::ranges::minmax(RandomStream(1).matrix(1000, 64), {}, widen);
    EXPECT_EQ(widen(least), -0.125F);
    EXPECT_EQ(widen(most), 0.125F);
}

} // namespace
} // namespace nightjar::runner
