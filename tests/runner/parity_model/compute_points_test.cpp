#include "runner/backends/buffer.h"
#include "runner/parity_model/compute_points.h"
#include "tests/runner/parity_model/thread_ranks.h"
#include "tests/runner/support/backend_test.h"

#include <gmock/gmock.h>

#include <map>

namespace nightjar::runner::parity {
namespace {

using testing::ElementsAre;

struct KeptEvidence final : PointSink {
    void begin(Block block) override { blocks.push_back(block); }
    void digest(std::string_view point, std::string hex) override { points.emplace(point, std::move(hex)); }
    void extra_digest(std::string_view name, std::string hex) override { extras.emplace(name, std::move(hex)); }
    void flag(std::string_view name, bool value) override { flags.emplace(name, value); }

    std::vector<Block> blocks;
    std::map<std::string, std::string> points;
    std::map<std::string, std::string> extras;
    std::map<std::string, bool> flags;
};

class ParityPoints : public BackendTest {
protected:
    static Request everything() {
        Request request{.seed = 1234};
        for (const Point& point : all_points)
            request.points.emplace(point.name);
        return request;
    }

    /// `first_term` stands for the library's setting.
    static std::vector<KeptEvidence> launch(const Request& request, int first_term = 0, int ranks = 4) {
        std::vector<KeptEvidence> evidence(ranks);
        const auto body = [&](const ThreadRank& rank) {
            compute_points(rank.device, rank.world, rank.collectives, request, evidence[rank.world.rank()]);
        };
        run_thread_ranks(ranks, body, first_term);
        return evidence;
    }

    static std::vector<std::string> differing(const KeptEvidence& a, const KeptEvidence& b) {
        std::vector<std::string> names;
        for (const auto& [name, digest] : a.points) {
            if (b.points.at(name) != digest)
                names.push_back(name);
        }
        return names;
    }
};

TEST_F(ParityPoints, RanksAgreeOnAllButTheirOwnGradients) {
    const std::vector<KeptEvidence> ranks = launch(everything());
    const KeptEvidence& first = ranks.front();
    EXPECT_EQ(first.points.size(), all_points.size());
    for (const KeptEvidence& other : std::span(ranks).subspan(1))
        EXPECT_THAT(differing(first, other), ElementsAre("embedding.weight_grad", "logprob.tp4.logit_grad"));
    EXPECT_EQ(first.extras.at("logprob.tp4.entropy_tiled"), first.extras.at("logprob.tp1.entropy_tiled"));
    EXPECT_TRUE(first.flags.at("entropy_tiled.tp4_equals_tp1"));
    EXPECT_FALSE(first.flags.at("entropy.tp4_equals_tp1"));
    EXPECT_TRUE(first.flags.contains("full_logits.matches_gathered"));
}

TEST_F(ParityPoints, OnlyTheControlFollowsTheLibrarysOrder) {
    EXPECT_THAT(differing(launch(everything(), 0).front(), launch(everything(), 1).front()),
                ElementsAre(control_point));
}

TEST_F(ParityPoints, APlainCollectiveMovesItsOwnBlockAlone) {
    const auto moved_by = [](Block block) {
        Request request = everything();
        request.points.erase(std::string(control_point));
        request.plain_collective = {block};
        return differing(launch(request, 0).front(), launch(request, 1).front());
    };
    EXPECT_THAT(moved_by(Block::embedding), ElementsAre());
    EXPECT_THAT(moved_by(Block::gdn), ElementsAre("gdn_layer0.forward", "gdn_layer0.input_grad"));
    EXPECT_THAT(moved_by(Block::attention), ElementsAre("attention_layer3.forward", "attention_layer3.input_grad"));
    EXPECT_THAT(moved_by(Block::o_proj), ElementsAre("o_proj_partials.deterministic"));
    EXPECT_THAT(moved_by(Block::moe), ElementsAre("moe_layer0.forward", "moe_layer0.input_grad"));
}

TEST_F(ParityPoints, APointAloneHasTheSameBits) {
    const KeptEvidence all = launch(everything()).back();
    for (const auto& [name, block, sharded] : all_points) {
        const std::string point(name);
        const KeptEvidence alone = launch({.seed = everything().seed, .points = {point}}).back();
        EXPECT_THAT(alone.points, ElementsAre(testing::Pair(point, all.points.at(point))));
        EXPECT_THAT(alone.blocks, ElementsAre(block));
    }
}

TEST_F(ParityPoints, EveryPointFollowsTheSeed) {
    Request other = everything();
    ++other.seed;
    EXPECT_EQ(differing(launch(everything()).front(), launch(other).front()).size(), all_points.size());
}

TEST_F(ParityPoints, RefusesUnknownPointsAndOtherWorlds) {
    EXPECT_THROW(launch({.points = {"embedding"}}), std::invalid_argument);
    EXPECT_THROW(launch(everything(), 0, 2), std::invalid_argument);
}

// The wanted digests are sha256sum's.
TEST_F(ParityPoints, DigestsAreOfTheBytesInMemoryOrder) {
    const auto device = open_device();
    const Buffer<Bf16> letters(*device, {Bf16{0x6261}, Bf16{0x6463}});
    EXPECT_EQ(sha256_of(*device, std::as_bytes(letters.span())),
              "88d4266fd4e6338d13b845fcf289579d209c897823b9217da3e161936f031589");
    Buffer<Bf16> several_pieces(*device, 9'000'000);
    device->copy(several_pieces.span().last(2), letters.span());
    EXPECT_EQ(sha256_of(*device, std::as_bytes(several_pieces.span())),
              "810bb2905bcfec26675f5d46f3114f13750eb22877c614d5bf4b417f229d528b");
}

} // namespace
} // namespace nightjar::runner::parity
