#include "runner/kernel_checks/streamk/streamk_check.h"
#include "tests/runner/kernel_checks/quantised/quantised_test.h"

namespace nightjar::runner::streamk {
namespace {

using namespace quantised;

class StreamKKernel : public QuantisedTest {
protected:
    static constexpr WeightShape shape{.columns = 262, .depth = 160};
    static constexpr std::size_t rows = 19;

    std::vector<Bf16> run(Tuning tuning, ScaleLayout layout, Load load = Load::quiet) {
        const Finished launch = StreamKGemm(device(), activations, weights, tuning, layout).run(load);
        EXPECT_EQ(launch.telemetry.compiled, (Variant{tuning.reduction, layout}));
        EXPECT_EQ(launch.slices_per_tile, tuning.slices_per_tile());
        const GuardedValues out = launch.out.download();
        EXPECT_TRUE(out.guards_intact);
        return out.values;
    }

    /// The BF16 partials of one output, from the last K range to the first.
    std::vector<float> partials_of(std::size_t index, Stripes stripes) const {
        const std::size_t row = index / shape.columns;
        const std::size_t column = index % shape.columns;
        std::vector<float> sums = slice_sums(&activations[row * shape.depth], &decoded[column * shape.depth], stripes,
                                             static_cast<int>(row / tile_rows * 2 + column / tile_columns));
        for (float& sum : sums)
            sum = round_to_bf16(sum * weights.global_scales.front());
        return {sums.rbegin(), sums.rend()};
    }

    static float added_in_bf16(const std::vector<float>& partials) {
        float sum = 0;
        for (const float partial : partials)
            sum = round_to_bf16(sum + partial);
        return sum;
    }

    const Weights weights = draw_weights(shape, 5);
    const std::vector<float> decoded = decode_for_oracle(weights);
    const std::vector<Bf16> activations = draw_activations(rows, shape.depth, 5);
};

TEST_F(StreamKKernel, OrderedAddsAndStreamKOffMatchAReplayInBothLayouts) {
    for (const Tuning tuning : {tune(Reduction::none, rows, shape), tune(Reduction::ordered, rows, shape),
                                Tuning{Reduction::ordered, {4, 5, 3}}, Tuning{Reduction::ordered, {4, 5, 13}}}) {
        std::vector<Bf16> replay(rows * shape.columns);
        for (std::size_t i = 0; i < replay.size(); ++i)
            replay[i] = narrow(added_in_bf16(partials_of(i, tuning.stripes)));
        EXPECT_TRUE(same_bits(run(tuning, ScaleLayout::unpacked), replay)) << tuning.stripes.blocks;
        EXPECT_TRUE(same_bits(run(tuning, ScaleLayout::packed, Load::competing), replay)) << tuning.stripes.blocks;
    }
}

TEST_F(StreamKKernel, AtomicAddsGiveWhatSomeOrderOfTheSlicesGives) {
    const Tuning tuning{Reduction::atomic, {4, 5, 13}};
    const std::vector<Bf16> out = run(tuning, ScaleLayout::packed, Load::competing);
    for (std::size_t i = 0; i < out.size(); ++i) {
        std::vector<float> partials = partials_of(i, tuning.stripes);
        std::sort(partials.begin() + 1, partials.end());
        while (added_in_bf16(partials) != widen(out[i]))
            ASSERT_TRUE(std::next_permutation(partials.begin() + 1, partials.end())) << "output " << i;
    }
}

TEST_F(StreamKKernel, OrderedAddsFinishWithMoreBlocksThanTheDeviceHoldsAtOnce) {
    const int steps = 16 * multiprocessors();
    const WeightShape deep{.columns = 2, .depth = steps * step_depth};
    const StreamKGemm gemm(device(), draw_activations(1, deep.depth, 1), draw_weights(deep, 1),
                           {Reduction::ordered, {1, steps, steps}}, ScaleLayout::unpacked);
    EXPECT_THAT(gemm.run(Load::quiet).slices_per_tile, testing::ElementsAre(steps));
}

TEST_F(StreamKKernel, TheFullShapeGivesEveryTileMoreThanThreeSlices) {
    EXPECT_THAT(tune(Reduction::atomic, tile_rows, {4096, 4096}).slices_per_tile(), testing::Each(testing::Gt(3)));
}

} // namespace
} // namespace nightjar::runner::streamk
