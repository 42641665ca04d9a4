#include "runner/kernel_checks/nvfp4/nvfp4_check.h"
#include "tests/runner/kernel_checks/quantised/quantised_test.h"

#include <numeric>

namespace nightjar::runner::nvfp4 {
namespace {

using namespace quantised;

/// Two slots for each of 15 tokens: expert 0 gets 17, expert 1 none, expert 2 one and expert 3 twelve.
Routing ragged_routing() {
    Routing routing{.experts = {}, .slots_per_token = 2};
    for (int slot = 0; slot < 30; ++slot) {
        const int place = slot * 7 % 30;
        routing.experts.push_back(place < 17 ? 0 : place == 17 ? 2 : 3);
    }
    return routing;
}

class GroupedNvfp4 : public QuantisedTest {
protected:
    static constexpr WeightShape shape{.columns = 262, .depth = 160, .experts = 4};

    std::vector<Bf16> replay(BlockRows rows, Stripes stripes) const {
        const std::vector<float> decoded = decode_for_oracle(weights);
        const std::vector<int> slots = sort_into_blocks(routing, shape.experts, rows).slots;
        std::vector<Bf16> out;
        for (int slot = 0; slot < std::ssize(routing.experts); ++slot) {
            const auto row_block =
                static_cast<int>(std::ranges::find(slots, slot) - slots.begin()) / static_cast<int>(rows);
            const std::size_t expert = routing.experts[slot];
            for (int column = 0; column < shape.columns; ++column) {
                const std::vector<float> sums =
                    slice_sums(&activations[static_cast<std::size_t>(slot / 2) * shape.depth],
                               &decoded[(expert * shape.columns + column) * shape.depth], stripes,
                               row_block * 2 + column / tile_columns);
                out.push_back(narrow(std::accumulate(sums.begin(), sums.end(), 0.0F) * weights.global_scales[expert]));
            }
        }
        return out;
    }

    const Routing routing = ragged_routing();
    Weights weights = draw_weights(shape, 3);
    const std::vector<Bf16> activations = draw_activations(15, shape.depth, 3);
};

TEST(TokenBlocks, EachExpertsSlotsArePaddedToWholeBlocks) {
    const TokenBlocks blocks = sort_into_blocks({{2, 0, 2}}, 3, BlockRows::eight);
    EXPECT_THAT(blocks.experts, testing::ElementsAre(0, 2));
    EXPECT_THAT(blocks.slots, testing::ElementsAre(1, -1, -1, -1, -1, -1, -1, -1, 0, 2, -1, -1, -1, -1, -1, -1));
    EXPECT_THAT(sort_into_blocks(ragged_routing(), 4, BlockRows::eight).experts,
                testing::ElementsAre(0, 0, 0, 2, 3, 3));
    EXPECT_THROW(sort_into_blocks({{3}}, 3, BlockRows::eight), std::invalid_argument);
}

TEST_F(GroupedNvfp4, RaggedGroupsMatchAReplayOfTheDeclaredOrderBitForBit) {
    for (std::size_t i = 0; i < weights.scales.size(); ++i) // Every finite scale, of either sign.
        weights.scales[i] = i % 127 + i / 127 % 2 * 128;
    for (const BlockRows rows : {BlockRows::eight, BlockRows::sixteen}) {
        const GroupedGemm gemm(device(), rows, routing, shape);
        const Stripes own = gemm.own_stripes();
        for (const int blocks : {3, 19, own.blocks}) {
            const Stripes stripes{own.tiles, own.steps, blocks};
            const GuardedValues out = gemm.run(activations, weights, stripes).download();
            EXPECT_TRUE(out.guards_intact);
            EXPECT_TRUE(same_bits(out.values, replay(rows, stripes))) << static_cast<int>(rows) << " rows, " << blocks;
        }
    }
}

TEST_F(GroupedNvfp4, EqualCutsGiveEqualBitsAlthoughTheArmsPadDifferently) {
    const auto run = [&](BlockRows rows) {
        const GroupedGemm gemm(device(), rows, routing, shape);
        return gemm.run(activations, weights, gemm.stripes_with(3)).download().values;
    };
    EXPECT_TRUE(same_bits(run(BlockRows::eight), run(BlockRows::sixteen)));
}

TEST_F(GroupedNvfp4, RefusesWhatItCannotMultiply) {
    const GroupedGemm gemm(device(), BlockRows::eight, routing, shape);
    const Stripes stripes = gemm.own_stripes();
    EXPECT_THROW(gemm.run(draw_activations(14, shape.depth, 1), weights, stripes), std::invalid_argument);
    EXPECT_THROW(gemm.run(draw_activations(15, 48, 1), draw_weights({262, 48, 4}, 1), stripes), std::invalid_argument);
}

} // namespace
} // namespace nightjar::runner::nvfp4
