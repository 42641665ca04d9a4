// The four ranks' terms, added up, against the unsharded block in FP64 and its finite differences.

#include "runner/parity_model/blocks.h"
#include "tests/runner/parity_model/to_paper.h"
#include "tests/runner/support/backend_test.h"

#include <cmath>
#include <numeric>

namespace nightjar::runner::parity {
namespace {

using paper::Flaw;
using paper::Matrix;

double row_product(const paper::Row& a, const paper::Row& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// The model's own heads and routes, on few and short tokens.
Shape true_heads() {
    Shape shape = shape_of(Scale::full);
    shape.tokens = 8;
    shape.hidden = 136;
    shape.delta_key_heads = 4;
    shape.expert_width = 8;
    return shape;
}

struct Element {
    std::size_t token;
    std::size_t column;
    double value;
};

/// The largest error, as a share of what `roundings` roundings to BF16 along the way explain.
///
/// One rounding has a relative error with a deviation below u / sqrt(3), and independent ones add as squares. After a
/// product they are relative to the row's RMS and no longer to the element. Six deviations are allowed.
double share_of_bound(const Matrix& got, const std::vector<Element>& want, int roundings) {
    const double relative = 6 * bf16_unit_roundoff * std::sqrt(roundings / 3.0);
    double worst = 0;
    for (const auto& [token, column, value] : want) {
        const paper::Row& row = got[token];
        const double rms = std::sqrt(row_product(row, row) / static_cast<double>(row.size()));
        const double share = std::abs(row[column] - value) / (relative * rms);
        if (std::isnan(share))
            return share;
        worst = std::max(worst, share);
    }
    return worst;
}

std::vector<Element> elements_of(const Matrix& matrix) {
    std::vector<Element> elements;
    for (std::size_t token = 0; token < matrix.size(); ++token) {
        for (std::size_t column = 0; column < matrix[token].size(); ++column)
            elements.push_back({token, column, matrix[token][column]});
    }
    return elements;
}

/// The gradient of <layer(in), out_gradient> by central differences, at a few elements of every token.
std::vector<Element> differentiate(const paper::Layer& layer, const Matrix& in, const Matrix& out_gradient) {
    constexpr double step = 1e-7;
    constexpr std::size_t per_token = 3;
    const auto loss = [&](std::size_t token, std::size_t column, double shift) {
        Matrix moved = in;
        moved[token][column] += shift;
        const Matrix out = layer(moved);
        return std::inner_product(out.begin(), out.end(), out_gradient.begin(), 0.0, std::plus(), row_product);
    };
    std::vector<Element> elements;
    for (std::size_t i = 0; i < in.size() * per_token; ++i) {
        const std::size_t token = i / per_token;
        const std::size_t column = i * 37 % in[token].size();
        elements.push_back({token, column, (loss(token, column, step) - loss(token, column, -step)) / (2 * step)});
    }
    return elements;
}

class ParityBlocks : public BackendTest {
protected:
    Shard shard(std::size_t rank = 0) {
        if (!m_device)
            m_device = open_device();
        return {*m_device, shape, 1234, rank};
    }

    Matrix load(const Seeded& tensor) { return to_paper(shard().whole(tensor), tensor.columns); }

    Matrix sum_over_ranks(const std::function<Buffer<Bf16>(const Shard&)>& partial) {
        Matrix total(shape.tokens, paper::Row(shape.hidden));
        for (std::size_t rank = 0; rank < shard_count; ++rank) {
            for (const auto& [token, column, value] : elements_of(to_paper(partial(shard(rank)), shape.hidden)))
                total[token][column] += value;
        }
        return total;
    }

    Shape shape = shape_of(Scale::small);

private:
    std::unique_ptr<Device> m_device;
};

struct BlockCase {
    const char* name;
    Partials (*partials)(const Shard&);
    paper::Layer (*reference)(const Shape&, const paper::Load&, Flaw);
    Seeded Tensors::* in;
    Seeded Tensors::* out_gradient;
    Flaw flaw;
    int forward_roundings; ///< The BF16 tensors that feed the output. The gradient has as many again.
};

void PrintTo(const BlockCase& block, std::ostream* out) {
    *out << block.name;
}

class ParityLayers : public ParityBlocks, public testing::WithParamInterface<BlockCase> {
protected:
    void compare_with_paper() {
        const BlockCase& block = GetParam();
        const Tensors tensors(shape);
        const Matrix in = load(tensors.*block.in);
        const Matrix out_gradient = load(tensors.*block.out_gradient);
        const Matrix forward = sum_over_ranks([&](const Shard& own) { return block.partials(own).forward; });
        const Matrix gradient = sum_over_ranks([&](const Shard& own) { return block.partials(own).input_gradient; });
        const auto shares_of_bound = [&](Flaw flaw) {
            const paper::Layer layer = block.reference(shape, [&](const Seeded& tensor) { return load(tensor); }, flaw);
            return std::pair(
                share_of_bound(forward, elements_of(layer(in)), block.forward_roundings),
                share_of_bound(gradient, differentiate(layer, in, out_gradient), 2 * block.forward_roundings));
        };
        const auto [forward_share, gradient_share] = shares_of_bound(Flaw::none);
        EXPECT_LE(forward_share, 1);
        EXPECT_LE(gradient_share, 1);
        const auto [flawed_forward_share, flawed_gradient_share] = shares_of_bound(block.flaw);
        EXPECT_GT(flawed_forward_share, 1);
        EXPECT_GT(flawed_gradient_share, 1);
    }
};

TEST_P(ParityLayers, MatchTheirDefinitionAtSmallScale) {
    compare_with_paper();
}

TEST_P(ParityLayers, MatchTheirDefinitionWithTrueHeads) {
    shape = true_heads();
    compare_with_paper();
}

INSTANTIATE_TEST_SUITE_P(
    All, ParityLayers,
    testing::Values(
        // q, k, v, z, b, a; q, k, v after the convolution; S q; the gated norm; the output.
        BlockCase{"DeltaNet", delta_net_partials, paper::delta_net, &Tensors::delta_in, &Tensors::delta_out_gradient,
                  Flaw::prediction_before_decay, 12},
        // q, gate, k, v; q and k normed and rotated; cos, sin; scores, scaled; weights; attended; gated; the output.
        BlockCase{"Attention", attention_partials, paper::attention, &Tensors::attention_in,
                  &Tensors::attention_out_gradient, Flaw::rotation_backward, 16},
        // gate, up, activation, down; the shared gate, its sigmoid and product; the output.
        BlockCase{"Experts", experts_partials, paper::experts, &Tensors::experts_in, &Tensors::experts_out_gradient,
                  Flaw::routes_not_renormalised, 8}));

TEST_F(ParityBlocks, EmbeddingIsTheOwnersRow) {
    const Matrix table = load(Tensors(shape).embedding);
    Matrix want;
    for (const std::int32_t id : shard().ids(embedded_ids))
        want.push_back(table[id]);
    EXPECT_EQ(sum_over_ranks(embedding_partial), want);
}

TEST_F(ParityBlocks, EmbeddingGradientAddsNeighboursLevelByLevel) {
    shape.tokens = 300;
    shape.vocabulary = 64;
    const Matrix out_gradient = load(Tensors(shape).embedding_out_gradient);
    const std::vector<std::int32_t> ids = shard().ids(embedded_ids);
    Matrix got;
    for (std::size_t rank = 0; rank < shard_count; ++rank)
        std::ranges::copy(to_paper(embedding_weight_gradient(shard(rank)), shape.hidden), std::back_inserter(got));
    ASSERT_EQ(got.size(), shape.vocabulary);

    for (const auto& [id, column, value] : elements_of(got)) {
        std::vector<float> level;
        for (std::size_t token = 0; token < ids.size(); ++token) {
            if (std::cmp_equal(ids[token], id))
                level.push_back(static_cast<float>(out_gradient[token][column]));
        }
        while (level.size() > 1) {
            std::vector<float> next;
            for (std::size_t i = 0; i < level.size(); i += 2)
                next.push_back(i + 1 < level.size() ? level[i] + level[i + 1] : level[i]);
            level = next;
        }
        ASSERT_EQ(value, level.empty() ? 0 : round_to_bf16(level.front())) << "id " << id;
    }
}

TEST_F(ParityBlocks, OutputProjectionTakesTheFirstColumnsOnEveryRank) {
    shape.hidden *= 2;
    const Tensors tensors(shape);
    Matrix repeated;
    for (const paper::Row& row : load(tensors.control_in)) {
        paper::Row& wide = repeated.emplace_back(tensors.attention_out.columns);
        for (std::size_t i = 0; i < wide.size(); ++i)
            wide[i] = row[i % (wide.size() / shard_count)];
    }
    const Matrix want = paper::project(repeated, load(tensors.attention_out));
    EXPECT_LE(share_of_bound(sum_over_ranks(output_projection_partial), elements_of(want), 1), 1);
}

TEST_F(ParityBlocks, SeededValuesHaveTheirMoments) {
    const paper::Row values =
        load({.name = "moments", .rows = 1, .columns = 100'000, .deviation = 2, .mean = 1}).front();
    const auto count = static_cast<double>(values.size());
    // Five standard errors each.
    EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0) / count, 1, 5 * 2 / std::sqrt(count));
    EXPECT_NEAR(row_product(values, values) / count, 5, 5 * std::sqrt(48 / count));
}

} // namespace
} // namespace nightjar::runner::parity
