#pragma once

#include "runner/kernel_checks/kernel_check.h"
#include "runner/kernel_checks/matrices.h"
#include "runner/kernel_checks/nvfp4/kernel.h"
#include "runner/kernel_checks/quantised/weights.h"

namespace nightjar::runner::nvfp4 {

struct Routing {
    std::vector<int> experts; ///< [token, slot of the token]
    int slots_per_token = 1;
};

/// The slots sorted by expert, with each expert's padded to whole blocks of rows.
struct TokenBlocks {
    std::vector<int> slots;
    std::vector<int> experts; ///< One for each block.
};

/// Throws std::invalid_argument for an expert that does not exist.
TokenBlocks sort_into_blocks(const Routing& routing, int expert_count, BlockRows rows);

/// out[slot] = activations[its token] x weights[its expert], prepared for one size of block.
class GroupedGemm {
public:
    using Kernel = std::function<void(BlockRows, const Launch&)>;

    GroupedGemm(Device& device, BlockRows rows, Routing routing, quantised::WeightShape shape,
                Kernel kernel = launch_kernel);

    BlockRows block_rows() const { return m_rows; }
    /// A grid that fills the device, given this kernel's occupancy.
    quantised::Stripes own_stripes() const;
    /// The same cuts in every tile, whatever the size of block. `slices` is at most the steps of a tile.
    quantised::Stripes stripes_with(int slices) const;

    /// The output and the partial sums start as NaN, so that whatever is not written shows.
    GuardedOutput run(const std::vector<Bf16>& activations, const quantised::Weights& weights,
                      quantised::Stripes stripes) const;

private:
    Device& m_device;
    BlockRows m_rows;
    Routing m_routing;
    quantised::WeightShape m_shape;
    TokenBlocks m_blocks;
    Kernel m_kernel;
};

} // namespace nightjar::runner::nvfp4

namespace nightjar::runner {

/// Blocks of 8 token rows against blocks of 16, with each one's own K cuts, equal cuts and different cuts.
std::string check_nvfp4(const KernelCheckContext& context);
std::string check_nvfp4_kernel(const KernelCheckContext& context, const nvfp4::GroupedGemm::Kernel& kernel);

} // namespace nightjar::runner
