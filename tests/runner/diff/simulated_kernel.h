#pragma once

#include "runner/diff/diagnosis.h"

#include <random>
#include <vector>

// A W4A16 product on the CPU, which can add in many orders and be given faults.

namespace nightjar::runner {

struct ProductShape {
    std::size_t m = 0;
    std::size_t k = 0;
    std::size_t n = 0;
};

/// E2M1 codes [N, K/2] with the even k in the low nibble, and a scale for every 16.
struct CodedWeights {
    ProductShape shape;
    std::vector<std::uint8_t> codes;
    std::vector<float> scales;
    float global_scale = 1;

    static CodedWeights random(ProductShape shape, std::mt19937& engine);
    /// Scales of 1 and 2, and a global scale that is a power of two.
    static CodedWeights exact(ProductShape shape, std::mt19937& engine);
    /// [N, K], without the global scale.
    std::vector<float> decoded() const;
};

enum class SumOrder {
    ascending,
    reversed,
    pairwise,
    other_cuts,
    truncating,
    bf16_tree,
    bf16_slices,
    bf16_running,
    fp16_running
};

/// The last two are harder relatives of the first and the sixth.
enum class PlantedFault {
    dropped_step,
    doubled_slice,
    shifted_scale,
    swapped_nibbles,
    stale_tail,
    bf16_accumulator,
    dropped_term,
    bf16_between_steps,
    none
};

struct SimulatedKernel {
    SumOrder order = SumOrder::ascending;
    PlantedFault fault = PlantedFault::none;
    /// Chooses the cuts, the order in which slices arrive, and where the fault sits.
    std::uint32_t seed = 0;

    /// What it claims, fault or no fault.
    Arithmetic declared(std::size_t k) const;
    std::vector<Bf16> run(const std::vector<Bf16>& lhs, const CodedWeights& weights) const;
};

} // namespace nightjar::runner
