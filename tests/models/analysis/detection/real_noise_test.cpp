#include "tests/benchmarks/detection/real_noise.h"
#include "tests/benchmarks/detection/score.h"

#include <gtest/gtest.h>

#include <sstream>

namespace nightjar::test {
namespace {

/// A synthetic data.js of 100 builds. One benchmark doubles halfway, and the other runs too seldom to be used.
synthetic::RealHistory doublingHistory(std::size_t begin = 0) {
    std::stringstream file;
    file << R"(window.BENCHMARK_DATA = {"entries": {"suite": [)";
    for (int build = 0; build < 100; ++build) {
        file << (build > 0 ? "," : "") << R"({"benches": [{"name": "rare", "value": )" << build % 2
             << R"(}, {"name": "usual", "value": )" << (build < 50 ? 1000 : 2000) + build % 3 << "}]}";
    }
    file << "]}};";
    return synthetic::readDataJs(file, begin, 1000);
}

TEST(RealNoise, KeepsOnlyThePlantedChange) {
    using namespace synthetic;
    const auto scoreOf = [](Flattening flattening, double step) {
        const auto lanes = makeRealLanes(doublingHistory(), flattening, step, 1, 4);
        EXPECT_EQ(lanes.at(3).series.size(), 1);
        return scoreLanes(lanes, ChangeKind::ScatteredStep);
    };
    EXPECT_EQ(scoreOf(Flattening::Detrended, 0).falseAlarms, 0);
    EXPECT_EQ(scoreOf(Flattening::Shuffled, 0).falseAlarms, 0);
    EXPECT_EQ(scoreOf(Flattening::Detrended, 0.05).exact, 1);
    EXPECT_EQ(scoreOf(Flattening::Detrended, 0.005).recall, 0);
}

TEST(RealNoise, RefusesTooFewBuilds) {
    EXPECT_THROW(doublingHistory(11), std::runtime_error);
}

} // namespace
} // namespace nightjar::test
