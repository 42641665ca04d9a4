#include "runner/base/statistics.h"

#include <gtest/gtest.h>

namespace nightjar::runner {
namespace {

TEST(Percentile, InterpolatesBetweenSortedSamples) {
    EXPECT_DOUBLE_EQ(percentile_of({40, 10, 30, 20}, 50), 25);
    EXPECT_DOUBLE_EQ(percentile_of({40, 10, 30, 20}, 99), 39.7);
    EXPECT_DOUBLE_EQ(percentile_of({5}, 99), 5);
}

} // namespace
} // namespace nightjar::runner
