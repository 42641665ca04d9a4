#pragma once

// The unsharded blocks as their definitions read, in FP64 and without any code of the runner's.

#include "runner/parity_model/shard.h"

#include <functional>
#include <vector>

namespace nightjar::runner::parity::paper {

using Row = std::vector<double>;
using Matrix = std::vector<Row>;
using Load = std::function<Matrix(const Seeded&)>;
/// From [tokens, hidden] to the same.
using Layer = std::function<Matrix(const Matrix&)>;

/// Each is a plausible slip in one block, which a comparison must notice.
enum class Flaw { none, prediction_before_decay, rotation_backward, routes_not_renormalised };

/// x W'
Matrix project(const Matrix& x, const Matrix& weight);

Layer delta_net(const Shape& shape, const Load& load, Flaw flaw);
Layer attention(const Shape& shape, const Load& load, Flaw flaw);
Layer experts(const Shape& shape, const Load& load, Flaw flaw);

double log_sum_exp(const Row& logits);
double entropy(const Row& logits);

} // namespace nightjar::runner::parity::paper
