#pragma once

#include "runner/backends/buffer.h"
#include "runner/nn/random_stream.h"
#include "runner/nn/transformer.h"
#include "runner/ranks/world.h"

#include <span>
#include <string>
#include <vector>

namespace nightjar::runner {

enum class Initial { normal, uniform, ones, zeros };

struct ParameterTensor {
    std::string name;
    Slice slice; ///< Within its unit.
    Initial initial;
    int inputs; ///< Sets the range of `Initial::uniform`.
};

/// Tensors that are gathered and reduced as one, such as a block's. They lie in the order of their draws.
struct ParameterUnit {
    std::string name;
    bool resident = false; ///< Needed at both ends of a pass, so it does not share its room with the other units.
    std::vector<ParameterTensor> tensors{};
    std::size_t size = 0;

    Slice add(std::string tensor_name, int rows, int columns, Initial initial);
    /// Stored [outputs, inputs].
    Slice add_matrix(std::string tensor_name, int outputs, int inputs);
    NormSlices add_norm(const std::string& norm_name, int width);

    /// The untrained values, into the first `size` of `values`.
    void draw(RandomStream& stream, std::span<Bf16> values) const;
};

using ParameterLayout = std::vector<ParameterUnit>;

std::size_t parameter_count(const ParameterLayout& layout);

template <typename T>
std::span<T> part_of(std::span<T> values, Slice slice) {
    return values.subspan(slice.offset, slice.size);
}

/// How the ranks hold one model.
struct Distribution {
    Collectives* collectives = nullptr; ///< Not used by a single rank.
    int rank = 0;
    int ranks = 1;
    bool sharded = false; ///< Each rank keeps an equal part of every unit (FSDP), and not a full copy (DDP).
};

/// A model's weights and gradients on the device, and the communication that keeps the ranks in step.
class Parameters {
public:
    Parameters(Device& device, ParameterLayout layout, const Distribution& distribution, std::uint32_t seed);

    const ParameterLayout& layout() const { return m_layout; }

    /// A unit's whole weights, gathered if need be. Unless it is resident, they last until the next gather.
    std::span<const Bf16> gather(std::size_t unit);
    /// Where the backward pass writes this rank's gradient of a whole unit, before it calls `reduce`.
    std::span<Bf16> gradient_room(std::size_t unit);
    void reduce(std::size_t unit);
    /// Ends the backward pass: `own_gradients` is then the mean over the ranks.
    void finish_reducing();

    /// All that this rank keeps, with zeros for padding.
    std::span<Bf16> own_weights() { return m_weights.span(); }
    std::span<Bf16> own_gradients() { return m_gradients.span(); }
    /// Where this rank's share of a tensor lies in those two. It may be empty.
    Slice own_part(std::size_t unit, Slice tensor) const;

    /// The whole model's values, given `own_weights` or `own_gradients`. All ranks must call it.
    std::vector<Bf16> download_whole(std::span<const Bf16> own);

private:
    struct Home {
        Slice own;  ///< In `m_weights` and `m_gradients`.
        Slice room; ///< In the two rooms, when sharded.
    };

    static std::vector<Home> plan_homes(const ParameterLayout& layout, int shards);
    std::size_t room_size() const;

    Device& m_device;
    ParameterLayout m_layout;
    Distribution m_distribution;
    int m_shards;
    std::size_t m_own_shard;
    std::vector<Home> m_homes;
    Buffer<Bf16> m_weights;
    Buffer<Bf16> m_gradients;
    Buffer<Bf16> m_weight_room;
    Buffer<Bf16> m_gradient_room;
};

} // namespace nightjar::runner
