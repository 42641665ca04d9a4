#pragma once

// The arithmetic of the element-wise training operations, for every backend. It rounds wherever PyTorch stores a BF16
// tensor between two of its operations.

#include "runner/base/bf16.h"

#include <cmath>

namespace nightjar::runner {

/// The factors of one AdamW update.
struct AdamStep {
    float decay;                  ///< 1 - learning rate * weight decay
    float mean_rate;              ///< 1 - beta1
    float square_keep;            ///< beta2
    float square_rate;            ///< 1 - beta2
    float square_correction_root; ///< sqrt(1 - beta2^t)
    float epsilon;
    float step_size; ///< learning rate / (1 - beta1^t)
};

namespace formulas {

NIGHTJAR_HOST_DEVICE inline float normal_distribution(float x) {
    constexpr float root_of_half = 0.70710678F;
    return 0.5F * (1 + erff(x * root_of_half));
}

NIGHTJAR_HOST_DEVICE inline Bf16 gelu(Bf16 in) {
    return narrow(widen(in) * normal_distribution(widen(in)));
}

NIGHTJAR_HOST_DEVICE inline Bf16 gelu_gradient(Bf16 out_gradient, Bf16 in) {
    constexpr float density_at_zero = 0.39894228F;
    const float x = widen(in);
    return narrow(widen(out_gradient) * (normal_distribution(x) + x * density_at_zero * expf(-0.5F * x * x)));
}

/// Replaces `gate` and `up` by their gradients.
NIGHTJAR_HOST_DEVICE inline void swiglu_gradients(Bf16& gate, Bf16& up, Bf16 out_gradient) {
    const float x = widen(gate);
    const float sigmoid = 1 / (1 + expf(-x));
    gate = narrow(round_to_bf16(widen(out_gradient) * widen(up)) * sigmoid * (1 + x * (1 - sigmoid)));
    up = narrow(widen(out_gradient) * round_to_bf16(x * sigmoid));
}

NIGHTJAR_HOST_DEVICE inline void adamw(Bf16& weight, Bf16& mean, Bf16& square, Bf16 gradient, const AdamStep& step) {
    const float g = widen(gradient);
    mean = narrow(widen(mean) + step.mean_rate * (g - widen(mean)));
    square = narrow(round_to_bf16(widen(square) * step.square_keep) + step.square_rate * g * g);
    const float deviation = round_to_bf16(round_to_bf16(sqrtf(widen(square))) / step.square_correction_root);
    weight = narrow(round_to_bf16(widen(weight) * step.decay) -
                    step.step_size * (widen(mean) / round_to_bf16(deviation + step.epsilon)));
}

} // namespace formulas
} // namespace nightjar::runner
