// The operations of CpuDevice that only training needs.

#include "runner/backends/cpu/cpu_device.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace nightjar::runner {

void CpuDevice::fill(std::span<Bf16> values, float value) {
    std::ranges::fill(values, narrow(value));
}

void CpuDevice::scale(std::span<Bf16> values, float factor) {
    for (Bf16& value : values)
        value = narrow(widen(value) * factor);
}

void CpuDevice::repeat_row(std::span<Bf16> out, std::span<const Bf16> row) {
    for (std::size_t start = 0; start < out.size(); start += row.size())
        std::ranges::copy(row, &out[start]);
}

void CpuDevice::sum_columns(std::span<Bf16> out, std::span<const Bf16> rows) {
    std::vector<float> totals(out.size());
    for (std::size_t start = 0; start < rows.size(); start += out.size()) {
        for (std::size_t i = 0; i < out.size(); ++i)
            totals[i] += widen(rows[start + i]);
    }
    std::ranges::transform(totals, out.begin(), narrow);
}

void CpuDevice::gelu(std::span<Bf16> out, std::span<const Bf16> in) {
    std::ranges::transform(in, out.begin(), formulas::gelu);
}

void CpuDevice::gelu_backward(std::span<Bf16> gradient, std::span<const Bf16> in) {
    std::ranges::transform(gradient, in, gradient.begin(), formulas::gelu_gradient);
}

void CpuDevice::swiglu_backward(std::span<Bf16> gate, std::span<Bf16> up, std::span<const Bf16> out_gradient) {
    for (std::size_t i = 0; i < gate.size(); ++i)
        formulas::swiglu_gradients(gate[i], up[i], out_gradient[i]);
}

void CpuDevice::layer_norm_backward(const NormBackward& norm) {
    const std::size_t width = norm.gain.size();
    const auto count = static_cast<float>(width);
    std::vector<float> gain_totals(width);
    std::vector<float> normed(width);
    for (std::size_t start = 0; start < norm.in.size(); start += width) {
        const auto in = norm.in.subspan(start, width);
        const auto out_gradient = norm.out_gradient.subspan(start, width);
        float total = 0;
        for (const Bf16 value : in)
            total += widen(value);
        const float mean = total / count;
        float squares = 0;
        for (const Bf16 value : in)
            squares += (widen(value) - mean) * (widen(value) - mean);
        const float factor = 1 / std::sqrt(squares / count + layer_norm_epsilon);

        float along_ones = 0;
        float along_normed = 0;
        for (std::size_t i = 0; i < width; ++i) {
            normed[i] = (widen(in[i]) - mean) * factor;
            gain_totals[i] += widen(out_gradient[i]) * normed[i];
            along_ones += widen(out_gradient[i]) * widen(norm.gain[i]);
            along_normed += widen(out_gradient[i]) * widen(norm.gain[i]) * normed[i];
        }
        for (std::size_t i = 0; i < width; ++i) {
            const float own = widen(out_gradient[i]) * widen(norm.gain[i]);
            Bf16& sum = norm.in_gradient[start + i];
            sum = narrow(widen(sum) + round_to_bf16(factor * (own - (along_ones + normed[i] * along_normed) / count)));
        }
    }
    std::ranges::transform(gain_totals, norm.gain_gradient.begin(), narrow);
    sum_columns(norm.bias_gradient, norm.out_gradient);
}

void CpuDevice::softmax_backward(std::span<Bf16> gradient, std::span<const Bf16> weights, int length, float scale) {
    const auto width = static_cast<std::size_t>(length);
    for (std::size_t start = 0; start < gradient.size(); start += width) {
        float expected = 0;
        for (std::size_t i = start; i < start + width; ++i)
            expected += widen(gradient[i]) * widen(weights[i]);
        for (std::size_t i = start; i < start + width; ++i)
            gradient[i] = narrow(round_to_bf16(widen(weights[i]) * (widen(gradient[i]) - expected)) * scale);
    }
}

void CpuDevice::cross_entropy(std::span<float> losses, std::span<Bf16> gradient, std::span<const Bf16> logits,
                              std::span<const std::int32_t> targets) {
    const std::size_t width = logits.size() / targets.size();
    std::vector<float> weights(width);
    for (std::size_t row = 0; row < targets.size(); ++row) {
        std::ranges::transform(logits.subspan(row * width, width), weights.begin(), widen);
        const auto target = static_cast<std::size_t>(targets[row]);
        const float largest = std::ranges::max(weights);
        const float margin = largest - weights[target];
        float total = 0;
        for (float& weight : weights) {
            weight = std::exp(weight - largest);
            total += weight;
        }
        losses[row] = margin + std::log(total);
        for (std::size_t i = 0; i < width; ++i) {
            gradient[row * width + i] =
                narrow((weights[i] / total - (i == target ? 1.0F : 0.0F)) / static_cast<float>(targets.size()));
        }
    }
}

void CpuDevice::embed_backward(std::span<Bf16> table_gradient, std::span<const Bf16> out_gradient,
                               std::span<const std::int32_t> tokens) {
    const std::size_t width = out_gradient.size() / tokens.size();
    std::map<std::size_t, std::vector<float>> totals;
    for (std::size_t row = 0; row < tokens.size(); ++row) {
        std::vector<float>& total = totals.try_emplace(tokens[row], width).first->second;
        for (std::size_t i = 0; i < width; ++i)
            total[i] += widen(out_gradient[row * width + i]);
    }
    for (const auto& [token, total] : totals) {
        const auto row = table_gradient.subspan(token * width, width);
        for (std::size_t i = 0; i < width; ++i)
            row[i] = narrow(widen(row[i]) + round_to_bf16(total[i]));
    }
}

void CpuDevice::adamw(std::span<Bf16> weights, std::span<Bf16> means, std::span<Bf16> squares,
                      std::span<const Bf16> gradients, const AdamStep& step) {
    for (std::size_t i = 0; i < weights.size(); ++i)
        formulas::adamw(weights[i], means[i], squares[i], gradients[i], step);
}

} // namespace nightjar::runner
