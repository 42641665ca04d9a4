#pragma once

#include "runner/tree_gemm/operand.h"

#include <memory>

namespace nightjar::runner {

/// The tree GEMM on the tensor cores of the open CUDA device, if that is a Hopper.
class HopperTreeGemm {
public:
    HopperTreeGemm();

    /// Looks at no size, stride or address, as a batch or a shard would otherwise change the arithmetic.
    bool takes(const TreeGemm& product) const;
    /// Queues it on the default stream.
    TreeGemmLaunch multiply(const TreeGemm& product);

private:
    /// Keeps the largest copy's memory, since allocating would wait for the queue.
    class Packer {
    public:
        /// The operand itself if the copy engine can read it, or else a copy that lasts until the next call.
        GemmOperand readable(const GemmOperand& operand, int k);

    private:
        struct Release {
            void operator()(Bf16* memory) const noexcept;
        };

        std::unique_ptr<Bf16, Release> m_memory;
        std::size_t m_capacity = 0;
    };

    bool m_is_hopper;
    int m_processors;
    Packer m_a_packer;
    Packer m_b_packer;
};

} // namespace nightjar::runner
