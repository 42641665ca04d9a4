#include "runner/parity_model/blocks.h"
#include "tests/runner/parity_model/thread_ranks.h"
#include "tests/runner/parity_model/to_paper.h"
#include "tests/runner/support/backend_test.h"

#include <cmath>

namespace nightjar::runner::parity {
namespace {

/// A rank's results, beside the logits that it gathered.
struct HeadResults {
    const Shard& shard;
    const Buffer<Bf16>& own;
    const Buffer<Bf16>& gathered;
    const LogProbabilities& sharded;
};

/// The parameter is the vocabulary.
class ParityLogprob : public BackendTest, public testing::WithParamInterface<std::size_t> {
protected:
    static void on_every_rank(const std::function<void(const HeadResults&)>& check) {
        Shape shape = shape_of(Scale::small);
        shape.vocabulary = GetParam();
        shape.tokens = 8;
        shape.hidden = 8;
        run_thread_ranks(shard_count, [&](const ThreadRank& rank) {
            const Shard shard{rank.device, shape, 1234, static_cast<std::size_t>(rank.world.rank())};
            Gather gather(rank.device, rank.world, rank.collectives);
            const Buffer<Bf16> own = head_logits(shard, shard.part());
            const Buffer<Bf16> gathered = gather_logits(shard, gather, own);
            check({shard, own, gathered, sharded_log_probabilities(shard, gather, own)});
        });
    }
};

// No FP32 sum here is longer than some 300 terms, and the values are near 12, where FP32's step is 2^-20. Leaving out
// one tile would move them by 1/64.
constexpr double fp32_bound = 64 * 0x1p-20;

TEST_P(ParityLogprob, GatheredLogitsAreTheHeadsProduct) {
    on_every_rank([](const HeadResults& head) {
        const Shard& shard = head.shard;
        const paper::Matrix want = paper::project(to_paper(shard.whole(shard.tensors.head_in), shard.shape.hidden),
                                                  to_paper(shard.whole(shard.tensors.head), shard.shape.hidden));
        const paper::Matrix got = to_paper(head.gathered, shard.shape.vocabulary);
        std::size_t wrong = 0;
        for (std::size_t token = 0; token < want.size(); ++token) {
            for (std::size_t id = 0; id < want[token].size(); ++id) {
                const double bound = bf16_unit_roundoff * std::abs(want[token][id]) + fp32_bound;
                wrong += std::abs(got[token][id] - want[token][id]) <= bound ? 0 : 1;
            }
        }
        EXPECT_EQ(wrong, 0U);
    });
}

TEST_P(ParityLogprob, OneChangedLogitIsNotTheUnshardedHead) {
    on_every_rank([](const HeadResults& head) {
        Buffer<Bf16> logits = head_logits(head.shard, Part{});
        EXPECT_TRUE(matches_unsharded_head(head.shard, logits));
        head.shard.device.scale(logits.span().last(1), 2);
        EXPECT_FALSE(matches_unsharded_head(head.shard, logits));
    });
}

TEST_P(ParityLogprob, MatchesItsDefinition) {
    on_every_rank([](const HeadResults& head) {
        const paper::Matrix logits = to_paper(head.gathered, head.shard.shape.vocabulary);
        const std::vector<std::int32_t> targets = head.shard.ids(target_ids);
        for (std::size_t token = 0; token < logits.size(); ++token) {
            const paper::Row& row = logits[token];
            const double lse = paper::log_sum_exp(row);
            const double entropy = paper::entropy(row);
            EXPECT_NEAR(head.sharded.lse.download()[token], lse, fp32_bound);
            EXPECT_NEAR(head.sharded.selected.download()[token], row[targets[token]] - lse, fp32_bound);
            EXPECT_NEAR(head.sharded.entropy.download()[token], entropy, fp32_bound);
            EXPECT_NEAR(head.sharded.tiled_entropy.download()[token], entropy, fp32_bound);
            EXPECT_GT(lse - paper::log_sum_exp({row.begin() + 40, row.end()}), fp32_bound) << "40 ids lost would pass";
        }
    });
}

TEST_P(ParityLogprob, GradientMatchesFiniteDifferences) {
    on_every_rank([](const HeadResults& head) {
        const Shard& shard = head.shard;
        const auto [first, size] = shard.vocabulary();
        const paper::Matrix got = to_paper(logit_gradient(shard, head.own, head.sharded.lse), size);
        const paper::Matrix given = to_paper(shard.whole(shard.tensors.selected_gradient), 1);
        const paper::Matrix logits = to_paper(head.gathered, shard.shape.vocabulary);
        for (std::size_t token = 0; token < logits.size(); ++token) {
            const auto target = static_cast<std::size_t>(shard.ids(target_ids)[token]);
            const auto selected = [&](std::size_t id, double shift) {
                paper::Row row = logits[token];
                row[id] += shift;
                return row[target] - paper::log_sum_exp(row);
            };
            // On its owner, `target % size` is the target itself.
            for (const std::size_t column : {std::size_t{0}, target % size, size - 1}) {
                constexpr double step = 1e-3;
                const double want =
                    given[token][0] * (selected(first + column, step) - selected(first + column, -step)) / (2 * step);
                EXPECT_NEAR(got[token][column], want, (bf16_unit_roundoff + fp32_bound) * std::abs(want) + 1e-10);
            }
        }
    });
}

TEST_P(ParityLogprob, FourShardsGiveTheBitsOfOne) {
    on_every_rank([](const HeadResults& head) {
        const LogProbabilities unsharded = unsharded_log_probabilities(head.shard, head.gathered);
        EXPECT_EQ(head.sharded.selected.download(), unsharded.selected.download());
        EXPECT_EQ(head.sharded.lse.download(), unsharded.lse.download());
        EXPECT_EQ(head.sharded.tiled_entropy.download(), unsharded.tiled_entropy.download());
    });
}

INSTANTIATE_TEST_SUITE_P(SmallAndFull, ParityLogprob,
                         testing::Values(shape_of(Scale::small).vocabulary, shape_of(Scale::full).vocabulary));

} // namespace
} // namespace nightjar::runner::parity
