#pragma once

#include "runner/nn/parameters.h"
#include "runner/protocol/messages.h"

namespace nightjar::runner {

/// How far two BF16 evaluations of a gradient may lie apart, as a share of the tensor's root mean square.
///
/// As for `LogitsAgreement`, n independent roundings in each give u * sqrt(2 n / 3). A gradient has no residual stream
/// to dilute them, so all count: at most 12 in each block and 4 around the blocks, on the way forward, on the way back,
/// and in the activation that the gradient is multiplied by. That is n = 3 (12 blocks + 4), or 2.9% for two blocks.
double gradient_bound(int blocks);

/// Both hold a whole model's gradients. Each tensor is judged on its own, so that a large one cannot hide a small one.
Check check_gradients(const ParameterLayout& layout, int blocks, std::span<const Bf16> got, std::span<const Bf16> want);

} // namespace nightjar::runner
