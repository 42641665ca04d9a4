// Every tensor's gradient against central differences of the loss. BF16 is too coarse to take differences in, so they
// come from the FP64 model on paper.

#include "runner/workloads/gradient_agreement.h"
#include "tests/runner/nn/paper_loss.h"
#include "tests/runner/support/backend_test.h"

#include <algorithm>
#include <cmath>

namespace nightjar::runner {
namespace {

class Gradients : public BackendTest {
protected:
    using LossOnPaper = double (PaperLoss::*)(const Batch&) const;

    /// Returns how many tensors have no gradient at all.
    static int expect_match(ModelFactory* make_model, LossOnPaper loss_on_paper, const TrainingShape& shape) {
        const auto device = open_device();
        const auto model = make_model(*device, shape, {}, 5);
        Parameters& parameters = model->parameters();
        RandomStream stream(6);
        // Gains of one and biases of zero would hide a formula that forgets them.
        std::vector<Bf16> stored = parameters.download_whole(parameters.own_weights());
        std::ranges::transform(stored, stream.matrix(static_cast<int>(stored.size()), 1), stored.begin(),
                               [](Bf16 weight, Bf16 noise) { return narrow(widen(weight) + widen(noise) / 4); });
        EXPECT_EQ(stored.size(), parameters.own_weights().size());
        device->upload(parameters.own_weights().data(), stored.data(), std::span(stored).size_bytes());

        const auto run_on = [&](const Batch& batch) {
            model->load(batch);
            model->forward();
            model->backward();
            return batch;
        };
        const auto draw = [&] { return stream.tokens(shape.rows(), shape.model.vocabulary); };
        run_on({draw(), draw()}); // Its gradients must not survive into the next pass.
        const Batch batch = run_on({draw(), draw()});
        const std::vector<Bf16> gradients = parameters.download_whole(parameters.own_gradients());

        PaperLoss::Vector weights(stored.size());
        std::ranges::transform(stored, weights.begin(), widen);
        const PaperLoss paper(shape, parameters.layout(), weights);
        const auto loss_with = [&](std::size_t index, double change) {
            weights[index] = widen(stored[index]) + change;
            const double loss = (paper.*loss_on_paper)(batch);
            weights[index] = widen(stored[index]);
            return loss;
        };
        EXPECT_NEAR(model->loss(), loss_with(0, 0), bf16_unit_roundoff * loss_with(0, 0));

        int without_gradient = 0;
        std::size_t start = 0;
        for (const ParameterUnit& unit : parameters.layout()) {
            for (const ParameterTensor& tensor : unit.tensors) {
                constexpr double step = 1e-6;
                double error_squares = 0;
                double slope_squares = 0;
                for (std::size_t i = start; i < start + tensor.slice.size; ++i) {
                    const double slope = (loss_with(i, step) - loss_with(i, -step)) / (2 * step);
                    error_squares += std::pow(widen(gradients[i]) - slope, 2);
                    slope_squares += slope * slope;
                }
                EXPECT_LE(std::sqrt(error_squares), gradient_bound(shape.model.blocks) * std::sqrt(slope_squares))
                    << unit.name << ", " << tensor.name;
                without_gradient += slope_squares == 0 ? 1 : 0;
                start += tensor.slice.size;
            }
        }
        return without_gradient;
    }

    static constexpr TransformerShape tiny{.vocabulary = 16, .width = 16, .heads = 2, .ffn_width = 24, .blocks = 2};
};

TEST_F(Gradients, OfTheMlpMatchFiniteDifferences) {
    EXPECT_EQ(expect_match(make_trainable_mlp, &PaperLoss::of_mlp, {tiny, 2, 9}), 0);
}

TEST_F(Gradients, OfTheTransformerMatchFiniteDifferences) {
    EXPECT_EQ(expect_match(make_trainable_transformer, &PaperLoss::of_transformer, {tiny, 2, 9}), 0);
}

TEST_F(Gradients, OfExpertsMatchFiniteDifferencesAndSpareTheRoutersAndIdleExperts) {
    // Five tokens cannot reach all six experts, so each block has its router and at least one expert's three matrices.
    EXPECT_GE(expect_match(make_trainable_transformer, &PaperLoss::of_transformer, {tiny, 1, 5, 6}), 2 * (1 + 3));
}

} // namespace
} // namespace nightjar::runner
