#pragma once

#include "runner/diff/diagnosis.h"
#include "runner/kernel_checks/quantised/weights.h"
#include "runner/protocol/messages.h"

namespace nightjar::runner::quantised {

/// Code x group scale, which FP32 holds exactly, as [expert, column, depth]. The global scale is left out.
/// It is for the oracle, and so follows the formats' definitions and uses nothing of the kernels' decoder.
std::vector<float> decode_for_oracle(const Weights& weights);

struct NamedValues {
    std::string name;
    const std::vector<Bf16>& values;
};

/// The seeded inputs of a check, with one expert, and all that it takes to judge outputs of them.
class Problem {
public:
    /// Runs one side on other inputs, at the same shape and launch configuration.
    using Rerun = std::function<std::vector<Bf16>(Side, const std::vector<Bf16>& activations, const Weights&)>;

    Problem(int rows, WeightShape shape, std::uint32_t seed);

    int rows() const { return m_rows; }
    const std::vector<Bf16>& activations() const { return m_activations; }
    const Weights& weights() const { return m_weights; }
    std::string shape_text() const;

    /// By their bits alone.
    Diagnosis compare(const NamedValues& first, const NamedValues& second) const;
    /// Against the FP64 oracle, and by the exact-integer rerun.
    Diagnosis judge(const NamedValues& first, const NamedValues& second, Arithmetic declared, const Rerun& rerun) const;

private:
    OutputPair pair_of(const NamedValues& first, const NamedValues& second) const;
    MatrixView as_rhs(const std::vector<float>& decoded) const;

    int m_rows;
    std::uint32_t m_seed;
    std::vector<Bf16> m_activations;
    Weights m_weights;
    Weights m_exact_weights;
    std::vector<float> m_decoded;
    std::vector<float> m_exact_decoded;
};

/// Says whether one side of `Problem::judge` kept to its declared arithmetic.
Case accuracy_case(const Diagnosis& diagnosis, Side side);

} // namespace nightjar::runner::quantised
