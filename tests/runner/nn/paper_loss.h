#pragma once

#include "runner/nn/trainable_model.h"

#include <vector>

namespace nightjar::runner {

/// The loss of both trainable models as on paper, in FP64 and one token at a time. It shares only the tensors' names
/// with the real ones, and has no backward pass.
class PaperLoss {
public:
    using Vector = std::vector<double>;

    /// `weights` holds all units in order. It is read anew by each call.
    PaperLoss(const TrainingShape& shape, const ParameterLayout& layout, const Vector& weights)
        : m_shape(shape), m_layout(layout), m_weights(weights) {}

    double of_mlp(const Batch& batch) const;
    double of_transformer(const Batch& batch) const;

private:
    std::span<const double> tensor(std::size_t unit, const std::string& name) const;
    Vector embedded(std::size_t token) const;
    Vector times(std::size_t unit, const std::string& name, const Vector& x) const;
    Vector normed(std::size_t unit, const std::string& name, Vector x) const;
    Vector attention(const std::vector<Vector>& qkv_so_far) const;
    Vector feed_forward(std::size_t unit, const Vector& x) const;

    TrainingShape m_shape;
    const ParameterLayout& m_layout;
    const Vector& m_weights;
};

} // namespace nightjar::runner
