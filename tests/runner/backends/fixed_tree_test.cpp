#include "runner/backends/fixed_tree.h"
#include "tests/runner/parity_model/thread_ranks.h"
#include "tests/runner/support/backend_test.h"

#include <gmock/gmock.h>

namespace nightjar::runner {
namespace {

using testing::Each;
using testing::ElementsAre;

class FixedTreeSum : public BackendTest {
protected:
    /// What each rank holds afterwards, if it starts with its one of `terms`.
    static std::vector<float> sums(const std::vector<float>& terms,
                                   const std::function<RankGroup(std::size_t)>& group_of) {
        std::vector<float> results(terms.size());
        run_thread_ranks(static_cast<int>(terms.size()), [&](const ThreadRank& own) {
            constexpr std::size_t longer_than_a_chunk = 1027;
            const auto rank = static_cast<std::size_t>(own.world.rank());
            Buffer values(own.device, std::vector(longer_than_a_chunk, narrow(terms[rank])));
            Gather gather(own.device, own.world, own.collectives);
            FixedTree(own.device, gather, group_of(rank)).all_reduce(values);
            const std::vector<Bf16> got = values.download();
            EXPECT_THAT(got, Each(testing::Field(&Bf16::bits, got.front().bits)));
            results[rank] = widen(got.front());
        });
        return results;
    }

    static std::vector<float> sums(const std::vector<float>& terms) {
        return sums(terms, [&](std::size_t) { return RankGroup{terms.size()}; });
    }
};

// From 256 on, BF16 holds only even numbers, and a tie goes to a multiple of 4.
TEST_F(FixedTreeSum, AddsNeighboursAndRoundsEverySum) {
    // (256 + 1) + (1 + 1) = 256 + 2. A left fold stays at 256, and a wider carry gives 259, which rounds to 260.
    EXPECT_THAT(sums({256, 1, 1, 1}), Each(258));
    // 258 + 4. A left fold again gives 256.
    EXPECT_THAT(sums({256, 1, 1, 1, 1, 1, 1, 1}), Each(262));
    // Pairs at a distance of two would give 2.
    EXPECT_THAT(sums({256, 1, -256, 1}), Each(1));
    EXPECT_THAT(sums({256, 3}), Each(260));
    EXPECT_THAT(sums({5}), Each(5));
}

TEST_F(FixedTreeSum, KeepsGroupsApart) {
    const auto neighbours = [](std::size_t rank) { return RankGroup{.size = 2, .first = rank / 2 * 2}; };
    const auto alternate = [](std::size_t rank) { return RankGroup{.size = 2, .first = rank % 2, .stride = 2}; };
    EXPECT_THAT(sums({1, 2, 4, 8}, neighbours), ElementsAre(3, 3, 12, 12));
    EXPECT_THAT(sums({1, 2, 4, 8}, alternate), ElementsAre(5, 10, 5, 10));
}

TEST_F(FixedTreeSum, RefusesOtherGroups) {
    EXPECT_THROW(sums({1, 2, 3}), std::invalid_argument);
    EXPECT_THROW(sums({1, 2}, [](std::size_t) { return RankGroup{.size = 2, .first = 1}; }), std::invalid_argument);
}

} // namespace
} // namespace nightjar::runner
