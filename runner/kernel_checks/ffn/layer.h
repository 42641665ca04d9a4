#pragma once

#include "runner/backends/fixed_tree.h"
#include "runner/kernel_checks/matrices.h"

// y = (SiLU(x Wg^T) * (x Wu^T)) Wd^T, with Wg and Wu [intermediate, hidden] and Wd [hidden, intermediate].

namespace nightjar::runner::ffn {

struct Shape {
    int tokens;
    int hidden;
    int intermediate;
};

struct Parallelism {
    int tp = 1;
    int cp = 1;
    bool sp = false;
};

/// One rank's part. Ranks beyond the first TP x CP form further replicas of the layer.
struct Shard {
    Shape shape;
    Parallelism parallelism{};
    int rank = 0;

    int tp_index() const { return rank % parallelism.tp; }
    int cp_index() const { return rank / parallelism.tp % parallelism.cp; }

    /// Of x, y and their gradients.
    MatrixBlock activations() const;
    MatrixBlock gate_or_up_weights() const;
    MatrixBlock down_weights() const;
};

template <typename Matrix>
struct Inputs {
    Matrix x;
    Matrix dy;
    Matrix gate_weights;
    Matrix up_weights;
    Matrix down_weights;
};

/// The rank's blocks of one seeded whole.
Inputs<DeviceMatrix> draw_inputs(Device& device, std::uint32_t seed, const Shard& shard);
Inputs<HostMatrix> download(const Inputs<DeviceMatrix>& inputs);

inline constexpr auto result_names = std::to_array<std::string_view>({"y", "dx", "dWg", "dWu", "dWd"});

/// In the order of `result_names`.
template <typename Value>
using Results = std::array<Value, result_names.size()>;

Results<MatrixBlock> result_blocks(const Shard& shard);

/// All ranks of the world call it together. `gather` may be null if TP and CP are 1.
Results<DeviceMatrix> forward_and_backward(const Multiplier& multiplier, Gather* gather, const Shard& shard,
                                           const Inputs<DeviceMatrix>& inputs);

} // namespace nightjar::runner::ffn
