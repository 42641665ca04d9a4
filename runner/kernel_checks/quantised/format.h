#pragma once

// NVFP4 as the kernels read it: weight[n, k] = E2M1 code x E4M3 scale[n, k / 16] x one global scale.

#include "runner/base/bf16.h"

#include <cstddef>
#include <cstdint>

namespace nightjar::runner::quantised {

inline constexpr int scale_group = 16;

NIGHTJAR_HOST_DEVICE inline float decode_e2m1(unsigned code) {
    constexpr unsigned halves_by_nibble = 0xC8643210U;
    const int sign = 1 - static_cast<int>(code >> 2U & 2U); // A branch on random bits would be slow.
    return static_cast<float>(halves_by_nibble >> (code & 7U) * 4 & 0xFU) * (0.5F * static_cast<float>(sign));
}

/// A normal value's fields become those of a BF16, whose exponent has a bias of 127 in place of 7.
NIGHTJAR_HOST_DEVICE inline float decode_e4m3(unsigned byte) {
    const unsigned fields = byte & 0x7FU;
    const unsigned rebiased = fields == 0x7FU ? 0x7FC0U : (fields << 4U) + (120U << 7U);
    const float size =
        fields < 8 ? static_cast<float>(fields) * 0x1p-9F : widen({static_cast<std::uint16_t>(rebiased)});
    return (byte & 0x80U) != 0 ? -size : size;
}

/// A byte for each scale, or a stream of 7 bits each that leaves out the sign.
enum class ScaleLayout { unpacked, packed };
inline constexpr unsigned packed_scale_bits = 7;

template <ScaleLayout Layout>
NIGHTJAR_HOST_DEVICE unsigned read_scale(const std::uint8_t* scales, std::size_t index) {
    if constexpr (Layout == ScaleLayout::unpacked) {
        return scales[index];
    } else {
        const std::size_t bit = index * packed_scale_bits;
        const unsigned pair = scales[bit / 8] | static_cast<unsigned>(scales[bit / 8 + 1]) << 8U;
        return pair >> (bit % 8) & 0x7FU;
    }
}

/// Device memory. The experts' matrices lie one after another.
struct Operands {
    const Bf16* activations;    ///< [token, depth]
    const std::uint8_t* codes;  ///< [expert, column, depth / 2], the even k in the low nibble.
    const std::uint8_t* scales; ///< [expert, column, depth / 16]
    const float* global_scales; ///< [expert]
    int depth;
    int columns;
};

} // namespace nightjar::runner::quantised
