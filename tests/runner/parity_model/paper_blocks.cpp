#include "tests/runner/parity_model/paper_blocks.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace nightjar::runner::parity::paper {
namespace {

using View = std::span<const double>;
using std::size_t;

constexpr double epsilon = 1e-6;

double dot(View a, View b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double logistic(double x) {
    return 1 / (1 + std::exp(-x));
}

View piece(const Row& row, size_t index, size_t width) {
    return View(row).subspan(index * width, width);
}

Row divided(View values, double divisor) {
    Row result(values.begin(), values.end());
    for (double& value : result)
        value /= divisor;
    return result;
}

Row unit_length(View values) {
    return divided(values, std::sqrt(dot(values, values) + epsilon));
}

Row unit_rms(View values) {
    return divided(values, std::sqrt(dot(values, values) / static_cast<double>(values.size()) + epsilon));
}

void add_scaled(std::span<double> total, double factor, View term) {
    for (size_t i = 0; i < total.size(); ++i)
        total[i] += factor * term[i];
}

Row softmax(Row logits) {
    const double whole = log_sum_exp(logits);
    for (double& value : logits)
        value = std::exp(value - whole);
    return logits;
}

/// Regroups to q | k | v, convolves, and applies SiLU.
Matrix mix_channels(const Shape& shape, const Matrix& qkvz, const Matrix& filters) {
    Matrix channels(qkvz.size());
    for (size_t t = 0; t < qkvz.size(); ++t) {
        for (const auto& parts : {std::vector<size_t>{0}, {1}, {2, 3}}) {
            for (size_t head = 0; head < shape.delta_key_heads; ++head) {
                for (const size_t part : parts)
                    std::ranges::copy(piece(qkvz[t], 6 * head + part, shape.delta_width),
                                      std::back_inserter(channels[t]));
            }
        }
    }
    channels.insert(channels.begin(), 3, Row(filters.size()));
    Matrix mixed(qkvz.size(), Row(filters.size()));
    for (size_t t = 0; t < mixed.size(); ++t) {
        for (size_t c = 0; c < filters.size(); ++c) {
            const double sum = filters[c][0] * channels[t][c] + filters[c][1] * channels[t + 1][c] +
                               filters[c][2] * channels[t + 2][c] + filters[c][3] * channels[t + 3][c];
            mixed[t][c] = sum * logistic(sum);
        }
    }
    return mixed;
}

Row norm_and_rotate(View head, const Row& weight, size_t rotated, double position) {
    Row result = unit_rms(head);
    for (size_t i = 0; i < result.size(); ++i)
        result[i] *= 1 + weight[i];
    for (size_t i = 0; i < rotated / 2; ++i) {
        const double angle = position * std::pow(1e7, -2 * static_cast<double>(i) / static_cast<double>(rotated));
        const double x = result[i];
        const double y = result[i + rotated / 2];
        result[i] = x * std::cos(angle) - y * std::sin(angle);
        result[i + rotated / 2] = y * std::cos(angle) + x * std::sin(angle);
    }
    return result;
}

struct ExpertWeights {
    Matrix gate, up, down;

    Row apply(size_t expert, const Row& x) const {
        Row active(down.front().size());
        for (size_t i = 0; i < active.size(); ++i) {
            const double g = dot(gate[expert * active.size() + i], x);
            active[i] = g * logistic(g) * dot(up[expert * active.size() + i], x);
        }
        Row out(x.size());
        for (size_t i = 0; i < out.size(); ++i)
            out[i] = dot(down[expert * out.size() + i], active);
        return out;
    }
};

} // namespace

Matrix project(const Matrix& x, const Matrix& weight) {
    Matrix out(x.size(), Row(weight.size()));
    for (size_t t = 0; t < x.size(); ++t) {
        for (size_t i = 0; i < weight.size(); ++i)
            out[t][i] = dot(x[t], weight[i]);
    }
    return out;
}

Layer delta_net(const Shape& shape, const Load& load, Flaw flaw) {
    const Tensors names(shape);
    return [=, to_qkvz = load(names.delta_qkvz), to_ba = load(names.delta_ba), filters = load(names.delta_filters),
            a_log = load(names.delta_log_rates), dt_bias = load(names.delta_step_biases),
            norm = load(names.delta_norm).front(), to_out = load(names.delta_out)](const Matrix& x) {
        const size_t width = shape.delta_width;
        const size_t key_heads = shape.delta_key_heads;
        const Matrix qkvz = project(x, to_qkvz);
        const Matrix ba = project(x, to_ba);
        const Matrix mixed = mix_channels(shape, qkvz, filters);
        Matrix gated(x.size());
        for (size_t head = 0; head < 2 * key_heads; ++head) {
            Matrix state(width, Row(width));
            for (size_t t = 0; t < x.size(); ++t) {
                const Row q = divided(unit_length(piece(mixed[t], head / 2, width)), std::sqrt(width));
                const Row k = unit_length(piece(mixed[t], key_heads + head / 2, width));
                const View v = piece(mixed[t], 2 * key_heads + head, width);
                const View z = piece(qkvz[t], head / 2 * 6 + 4 + head % 2, width);
                const View gates = piece(ba[t], head / 2, 4);
                const double g =
                    -std::exp(a_log[head][0]) * std::log1p(std::exp(gates[2 + head % 2] + dt_bias[head][0]));
                const double decay = std::exp(g);
                Row read(width);
                for (size_t i = 0; i < width; ++i) {
                    const double predicted = dot(state[i], k) * (flaw == Flaw::prediction_before_decay ? 1 : decay);
                    for (double& value : state[i])
                        value *= decay;
                    add_scaled(state[i], logistic(gates[head % 2]) * (v[i] - predicted), k);
                    read[i] = dot(state[i], q);
                }
                read = unit_rms(read);
                for (size_t i = 0; i < width; ++i)
                    gated[t].push_back(read[i] * norm[i] * z[i] * logistic(z[i]));
            }
        }
        return project(gated, to_out);
    };
}

Layer attention(const Shape& shape, const Load& load, Flaw flaw) {
    const Tensors names(shape);
    return [=, to_q = load(names.query), to_k = load(names.key), to_v = load(names.value),
            q_norm = load(names.query_norm).front(), k_norm = load(names.key_norm).front(),
            to_out = load(names.attention_out)](const Matrix& x) {
        const size_t width = shape.head_width;
        const Matrix q = project(x, to_q);
        const Matrix k = project(x, to_k);
        const Matrix v = project(x, to_v);
        Matrix gated(x.size());
        for (size_t head = 0; head < shape.query_heads; ++head) {
            const size_t group = head / (shape.query_heads / shape.key_value_heads);
            Matrix keys;
            for (size_t t = 0; t < x.size(); ++t) {
                const double position = static_cast<double>(t) * (flaw == Flaw::rotation_backward ? -1 : 1);
                keys.push_back(norm_and_rotate(piece(k[t], group, width), k_norm, shape.rotated_width, position));
                const Row query = norm_and_rotate(piece(q[t], 2 * head, width), q_norm, shape.rotated_width, position);
                const Row weights = softmax(divided(project({query}, keys).front(), std::sqrt(width)));
                Row attended(width);
                for (size_t earlier = 0; earlier <= t; ++earlier)
                    add_scaled(attended, weights[earlier], piece(v[earlier], group, width));
                for (size_t i = 0; i < width; ++i)
                    gated[t].push_back(attended[i] * logistic(piece(q[t], 2 * head + 1, width)[i]));
            }
        }
        return project(gated, to_out);
    };
}

Layer experts(const Shape& shape, const Load& load, Flaw flaw) {
    const Tensors names(shape);
    const auto load_experts = [&](const Tensors::Experts& of) {
        return ExpertWeights{load(of.gate), load(of.up), load(of.down)};
    };
    return [=, router = load(names.router), shared_gate = load(names.shared_gate).front(),
            routed = load_experts(names.routed), shared = load_experts(names.shared)](const Matrix& x) {
        const Matrix logits = project(x, router);
        Matrix out(x.size(), Row(shape.hidden));
        for (size_t t = 0; t < x.size(); ++t) {
            const Row probabilities = softmax(logits[t]);
            std::vector<size_t> best(shape.experts);
            std::iota(best.begin(), best.end(), 0);
            std::ranges::sort(best, {}, [&](size_t expert) { return std::pair(-logits[t][expert], expert); });
            best.resize(shape.routes);
            double kept = 0;
            for (const size_t expert : best)
                kept += probabilities[expert];
            for (const size_t expert : best) {
                add_scaled(out[t], probabilities[expert] / (flaw == Flaw::routes_not_renormalised ? 1 : kept),
                           routed.apply(expert, x[t]));
            }
            add_scaled(out[t], logistic(dot(shared_gate, x[t])), shared.apply(0, x[t]));
        }
        return out;
    };
}

double log_sum_exp(const Row& logits) {
    double total = 0;
    for (const double logit : logits)
        total += std::exp(logit);
    return std::log(total);
}

double entropy(const Row& logits) {
    double total = 0;
    for (const double probability : softmax(logits))
        total -= probability * std::log(probability);
    return total;
}

} // namespace nightjar::runner::parity::paper
