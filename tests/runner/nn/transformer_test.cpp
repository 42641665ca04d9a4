#include "runner/nn/random_stream.h"
#include "runner/nn/transformer.h"
#include "runner/workloads/inference_checks.h"
#include "tests/runner/support/backend_test.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nightjar::runner {
namespace {

/// The model as on paper, in FP64, one token at a time: it shares no layout or operation with the real one.
class PaperModel {
public:
    using Vector = std::vector<double>;

    explicit PaperModel(const TransformerWeights& weights) : m_weights(weights), m_history(weights.shape.blocks) {}

    /// The logits after the sequence's next token.
    Vector next(std::size_t token) {
        const std::size_t width = m_weights.shape.width;
        Vector x = values({m_weights.layout.embedding.offset + token * width, width});
        for (std::size_t index = 0; index < m_history.size(); ++index) {
            const BlockSlices& block = m_weights.layout.blocks[index];
            m_history[index].push_back(times(block.qkv, normed(block.attention_norm, x)));
            add(x, times(block.attention_out, attention(m_history[index])));
            const Vector u = normed(block.ffn_norm, x);
            Vector hidden = times(block.gate, u);
            std::ranges::transform(hidden, times(block.up, u), hidden.begin(),
                                   [](double gate, double up) { return gate * up / (1 + std::exp(-gate)); });
            add(x, times(block.down, hidden));
        }
        return times(m_weights.layout.embedding, normed(m_weights.layout.final_norm, x));
    }

private:
    static void add(Vector& x, const Vector& y) { std::ranges::transform(x, y, x.begin(), std::plus()); }
    static double dot(const double* a, const double* b, std::size_t n) { return std::inner_product(a, a + n, b, 0.0); }

    Vector values(Slice slice) const {
        Vector result(slice.size);
        std::ranges::transform(std::span(m_weights.values).subspan(slice.offset, slice.size), result.begin(), widen);
        return result;
    }

    Vector times(Slice slice, const Vector& x) const {
        const Vector matrix = values(slice);
        Vector y(matrix.size() / x.size());
        for (std::size_t row = 0; row < y.size(); ++row)
            y[row] = dot(&matrix[row * x.size()], x.data(), x.size());
        return y;
    }

    Vector normed(const NormSlices& norm, Vector x) const {
        const auto n = static_cast<double>(x.size());
        const double mean = std::accumulate(x.begin(), x.end(), 0.0) / n;
        const double deviation = std::sqrt(dot(x.data(), x.data(), x.size()) / n - mean * mean + 1e-5);
        std::ranges::transform(x, values(norm.gain), x.begin(),
                               [&](double value, double gain) { return (value - mean) / deviation * gain; });
        add(x, values(norm.bias));
        return x;
    }

    Vector attention(const std::vector<Vector>& qkv) const {
        const std::size_t width = m_weights.shape.width;
        const std::size_t size = width / m_weights.shape.heads;
        Vector out(width);
        for (std::size_t head = 0; head < width; head += size) {
            double total = 0;
            for (const Vector& earlier : qkv) {
                const double weight = std::exp(dot(&qkv.back()[head], &earlier[width + head], size) / std::sqrt(size));
                total += weight;
                for (std::size_t i = head; i < head + size; ++i)
                    out[i] += weight * earlier[2 * width + i];
            }
            for (std::size_t i = head; i < head + size; ++i)
                out[i] /= total;
        }
        return out;
    }

    const TransformerWeights& m_weights;
    std::vector<std::vector<Vector>> m_history;
};

using TransformerForward = BackendTest;

TEST_F(TransformerForward, AgreesWithThePaperModelAtEveryPosition) {
    constexpr TransformerShape shape{.vocabulary = 208, .width = 96, .heads = 4, .ffn_width = 160, .blocks = 2};
    constexpr int sequences = 3;
    constexpr int length = 11;
    const TransformerWeights weights = draw_weights(shape, 5);
    ASSERT_EQ(weights.values.size(), parameter_count(shape));
    const auto tokens = RandomStream(6).tokens(std::size_t{sequences} * length, shape.vocabulary);

    const auto device = open_device();
    const Transformer model(*device, weights);
    Activations pass(*device, shape, sequences, length);
    pass.tokens.upload(tokens);
    model.forward(pass);
    const auto logits = pass.logits.download();

    LogitsAgreement agreement(shape.blocks);
    std::vector<Bf16> want(shape.vocabulary);
    for (std::size_t sequence = 0; sequence < sequences; ++sequence) {
        PaperModel paper(weights);
        for (std::size_t row = sequence; row < tokens.size(); row += sequences) {
            std::ranges::transform(paper.next(tokens[row]), want.begin(),
                                   [](double logit) { return narrow(static_cast<float>(logit)); });
            agreement.compare_row(std::span(logits).subspan(row * want.size(), want.size()), want);
        }
    }
    EXPECT_EQ(agreement.compared(), logits.size());
    EXPECT_TRUE(agreement.holds()) << agreement.outliers() << " outliers, row error " << agreement.worst_row_error();
}

} // namespace
} // namespace nightjar::runner
