#pragma once

// What Qwen3-Next's attention does around its products and its softmax.

#include "runner/backends/operations/team.h"

namespace nightjar::runner::operations {

/// Heads within a projection, [token, head, stride]. The products take them as [head, token, width].
struct ProjectedHeads {
    const Bf16* projected;
    std::size_t tokens;
    std::size_t heads;
    std::size_t width;
    std::size_t stride;

    std::size_t items() const { return tokens * heads; }
    NIGHTJAR_ON_DEVICE std::size_t by_head(std::size_t item) const {
        return (item % heads * tokens + item / heads) * width;
    }
};

/// An RMS norm scaled by 1 + weight, then the rotation of the first dimensions by the token's position.
struct RotaryHeads : ProjectedHeads {
    const Bf16* norm_weight;
    std::size_t rotated_width;

    /// Element i of `row` turned forward (`direction` 1) or back (-1).
    NIGHTJAR_ON_DEVICE float turn(auto row, std::size_t item, std::size_t i, float direction) const {
        if (i >= rotated_width)
            return row(i);
        constexpr float base = 1e7F;
        const std::size_t half = rotated_width / 2;
        const std::size_t position = item / heads;
        const float angle =
            static_cast<float>(position) / powf(base, static_cast<float>(i % half) / static_cast<float>(half));
        const float partner = i < half ? -row(i + half) : row(i - half);
        return row(i) * round_to_bf16(cosf(angle)) + direction * partner * round_to_bf16(sinf(angle));
    }
};

struct NormRotate : RotaryHeads {
    Bf16* out;

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t item) const {
        const Normalised row = rms_normalised(team, projected + item * stride, width);
        const auto scaled = [&](std::size_t i) { return round_to_bf16(row[i] * (1 + widen(norm_weight[i]))); };
        team.each(width, [&](std::size_t i) { out[by_head(item) + i] = narrow(turn(scaled, item, i, 1)); });
    }
};

struct NormRotateBackward : RotaryHeads {
    const Bf16* out_gradient;
    Bf16* projected_gradient;

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t item) const {
        const auto given = [&](std::size_t i) { return widen(out_gradient[by_head(item) + i]); };
        rms_normalised(team, projected + item * stride, width)
            .backward(
                team, [&](std::size_t i) { return turn(given, item, i, -1) * (1 + widen(norm_weight[i])); },
                [&](std::size_t i, float gradient) { projected_gradient[item * stride + i] = narrow(gradient); });
    }
};

/// Multiplies each head's result by the sigmoid of the gate that follows its query. `out` is [token, head, width].
struct GateHeads : ProjectedHeads {
    const Bf16* attended;
    Bf16* out;

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t item) const {
        team.each(width, [&](std::size_t i) {
            const float gate = widen(projected[item * stride + width + i]);
            out[item * width + i] = narrow(widen(attended[by_head(item) + i]) * sigmoid(gate));
        });
    }
};

struct GateHeadsBackward : ProjectedHeads {
    const Bf16* attended;
    const Bf16* out_gradient;
    Bf16* attended_gradient;
    Bf16* projected_gradient;

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t item) const {
        team.each(width, [&](std::size_t i) {
            const std::size_t gate = item * stride + width + i;
            const float given = widen(out_gradient[item * width + i]);
            attended_gradient[by_head(item) + i] = narrow(given * sigmoid(widen(projected[gate])));
            projected_gradient[gate] =
                narrow(given * widen(attended[by_head(item) + i]) * sigmoid_slope(widen(projected[gate])));
        });
    }
};

} // namespace nightjar::runner::operations
