#include "tests/runner/nn/paper_loss.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nightjar::runner {
namespace {

void add_to(PaperLoss::Vector& x, std::span<const double> addend) {
    std::ranges::transform(x, addend, x.begin(), std::plus());
}

double inner(const double* a, const double* b, std::size_t count) {
    return std::inner_product(a, a + count, b, 0.0);
}

PaperLoss::Vector softmax_of(PaperLoss::Vector x) {
    double total = 0;
    for (double& value : x) {
        value = std::exp(value);
        total += value;
    }
    for (double& value : x)
        value /= total;
    return x;
}

} // namespace

std::span<const double> PaperLoss::tensor(std::size_t unit, const std::string& name) const {
    std::size_t start = 0;
    for (std::size_t earlier = 0; earlier < unit; ++earlier)
        start += m_layout[earlier].size;
    const auto found = std::ranges::find(m_layout[unit].tensors, name, &ParameterTensor::name);
    if (found == m_layout[unit].tensors.end())
        throw std::invalid_argument("no tensor " + name);
    return part_of(std::span(m_weights).subspan(start), found->slice);
}

PaperLoss::Vector PaperLoss::embedded(std::size_t token) const {
    const auto row = tensor(0, "table").subspan(token * m_shape.model.width, m_shape.model.width);
    return {row.begin(), row.end()};
}

PaperLoss::Vector PaperLoss::times(std::size_t unit, const std::string& name, const Vector& x) const {
    const auto matrix = tensor(unit, name);
    Vector y(matrix.size() / x.size());
    for (std::size_t row = 0; row < y.size(); ++row)
        y[row] = inner(&matrix[row * x.size()], x.data(), x.size());
    return y;
}

PaperLoss::Vector PaperLoss::normed(std::size_t unit, const std::string& name, Vector x) const {
    const auto count = static_cast<double>(x.size());
    const double mean = std::accumulate(x.begin(), x.end(), 0.0) / count;
    const double deviation = std::sqrt(inner(x.data(), x.data(), x.size()) / count - mean * mean + 1e-5);
    std::ranges::transform(x, tensor(unit, name + ".gain"), x.begin(),
                           [&](double value, double gain) { return (value - mean) / deviation * gain; });
    add_to(x, tensor(unit, name + ".bias"));
    return x;
}

PaperLoss::Vector PaperLoss::attention(const std::vector<Vector>& qkv_so_far) const {
    const std::size_t width = m_shape.model.width;
    const std::size_t size = width / m_shape.model.heads;
    Vector out(width);
    for (std::size_t head = 0; head < width; head += size) {
        Vector scores(qkv_so_far.size());
        for (std::size_t t = 0; t < scores.size(); ++t)
            scores[t] = inner(&qkv_so_far.back()[head], &qkv_so_far[t][width + head], size) / std::sqrt(size);
        scores = softmax_of(scores);
        for (std::size_t t = 0; t < scores.size(); ++t) {
            for (std::size_t i = head; i < head + size; ++i)
                out[i] += scores[t] * qkv_so_far[t][2 * width + i];
        }
    }
    return out;
}

PaperLoss::Vector PaperLoss::feed_forward(std::size_t unit, const Vector& x) const {
    std::string expert;
    if (m_shape.experts > 1) {
        const Vector scores = times(unit, "router", x);
        expert = "expert" + std::to_string(std::ranges::max_element(scores) - scores.begin()) + ".";
    }
    Vector hidden = times(unit, expert + "gate", x);
    std::ranges::transform(hidden, times(unit, expert + "up", x), hidden.begin(),
                           [](double gate, double up) { return gate * up / (1 + std::exp(-gate)); });
    return times(unit, expert + "down", hidden);
}

double PaperLoss::of_mlp(const Batch& batch) const {
    double total = 0;
    for (int row = 0; row < m_shape.rows(); ++row) {
        Vector x = embedded(batch.tokens[row]);
        for (std::size_t unit = 1; unit < m_layout.size(); ++unit) {
            x = times(unit, "matrix", x);
            add_to(x, tensor(unit, "bias"));
            if (unit + 1 < m_layout.size())
                std::ranges::transform(x, x.begin(), [](double v) { return v * std::erfc(-v * std::sqrt(0.5)) / 2; });
        }
        total -= std::log(softmax_of(x)[batch.targets[row]]);
    }
    return total / m_shape.rows();
}

double PaperLoss::of_transformer(const Batch& batch) const {
    double total = 0;
    std::vector<std::vector<Vector>> history;
    for (int row = 0; row < m_shape.rows(); ++row) {
        if (row % m_shape.length == 0)
            history.assign(m_layout.size(), {});
        Vector x = embedded(batch.tokens[row]);
        for (std::size_t unit = 1; unit < m_layout.size(); ++unit) {
            history[unit].push_back(times(unit, "qkv", normed(unit, "attention_norm", x)));
            add_to(x, times(unit, "attention_out", attention(history[unit])));
            add_to(x, feed_forward(unit, normed(unit, "ffn_norm", x)));
        }
        total -= std::log(softmax_of(times(0, "table", normed(0, "final_norm", x)))[batch.targets[row]]);
    }
    return total / m_shape.rows();
}

} // namespace nightjar::runner
