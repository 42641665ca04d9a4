#pragma once

// The shared memory through which the copy engine (TMA) feeds the tensor cores.

#include <cuda.h>

#include <cstdint>

namespace nightjar::runner::hopper {

/// How much of K a stage holds. A line of it is 128 bytes, the span of the swizzle.
inline constexpr int stage_depth = 64;
inline constexpr int line_bytes = 2 * stage_depth;
/// The swizzle repeats every eight lines, and a tile must start where it does.
inline constexpr int swizzle_lines = 8;
inline constexpr int swizzle_bytes = swizzle_lines * line_bytes;

/// An mbarrier, by its address in shared memory.
struct Barrier {
    static constexpr int bytes = 8;
    std::uint32_t address;

    __device__ void initialise(int arrivals) const {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals) : "memory");
    }

    __device__ void arrive_expecting(int copied_bytes) const {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(copied_bytes)
                     : "memory");
    }

    __device__ void arrive() const {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
    }

    __device__ void wait(std::uint32_t parity) const {
        asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
                     "@!done bra again; }" ::"r"(address),
                     "r"(parity)
                     : "memory");
    }
};

/// Copies the map's box at (k, line) to shared memory, with zeros beyond the matrix.
__device__ inline void copy_box(std::uint32_t to, const CUtensorMap& map, int k, int line, Barrier landed) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" ::"r"(to),
                 "l"(&map), "r"(k), "r"(line), "r"(landed.address)
                 : "memory");
}

/// One thread's place in the ring of stages, each of which holds a tile of A and one of B.
template <typename Tiling>
class StageRing {
public:
    static constexpr int a_bytes = Tiling::rows * line_bytes;
    static constexpr int b_bytes = Tiling::columns * line_bytes;
    static constexpr int stage_bytes = a_bytes + b_bytes;
    static constexpr int stages = 192 * 1024 / stage_bytes;
    static constexpr int shared_bytes = stages * (stage_bytes + 2 * Barrier::bytes) + swizzle_bytes;

    __device__ explicit StageRing(const void* shared)
        : m_base((static_cast<std::uint32_t>(__cvta_generic_to_shared(shared)) + swizzle_bytes - 1) &
                 ~std::uint32_t{swizzle_bytes - 1}) {}

    __device__ std::uint32_t a() const { return m_base + m_stage * stage_bytes; }
    __device__ std::uint32_t b() const { return a() + a_bytes; }
    __device__ Barrier filled() const { return {m_base + stages * stage_bytes + m_stage * Barrier::bytes}; }
    __device__ Barrier emptied() const { return {filled().address + stages * Barrier::bytes}; }

    __device__ void wait_until_filled() const { filled().wait(m_lap); }
    /// On the first lap this returns at once.
    __device__ void wait_until_emptied() const { emptied().wait(m_lap ^ 1U); }

    __device__ void advance() {
        if (++m_stage == stages) {
            m_stage = 0;
            m_lap ^= 1U;
        }
    }

private:
    std::uint32_t m_base;
    std::uint32_t m_stage = 0;
    std::uint32_t m_lap = 0;
};

} // namespace nightjar::runner::hopper
