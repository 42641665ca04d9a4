#pragma once

#include <cstdint>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define NIGHTJAR_HOST_DEVICE __attribute__((host)) __attribute__((device))
#else
#define NIGHTJAR_HOST_DEVICE
#endif

namespace nightjar::runner {

/// The upper half of an FP32 value. Our own type, because ROCm 5 has no header for it and C++20 no type.
struct Bf16 {
    std::uint16_t bits;
};

/// Rounding to BF16 changes a value by at most this share of it.
inline constexpr double bf16_unit_roundoff = 0x1p-8;

NIGHTJAR_HOST_DEVICE inline float widen(Bf16 value) {
    const std::uint32_t bits = static_cast<std::uint32_t>(value.bits) << 16U;
    float wide = 0;
    __builtin_memcpy(&wide, &bits, sizeof wide);
    return wide;
}

/// To nearest, ties to even. A NaN is kept apart, since the carry could turn it into infinity or zero.
NIGHTJAR_HOST_DEVICE inline Bf16 narrow(float value) {
    std::uint32_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof bits);
    const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
    const std::uint32_t rounded = bits + 0x7FFFU + ((bits >> 16U) & 1U);
    return {static_cast<std::uint16_t>((is_nan ? 0x7FC00000U : rounded) >> 16U)};
}

/// For a result that PyTorch would store between two operations that we do in one.
NIGHTJAR_HOST_DEVICE inline float round_to_bf16(float value) {
    return widen(narrow(value));
}

NIGHTJAR_HOST_DEVICE inline bool is_finite(Bf16 value) {
    return (value.bits & 0x7F80U) != 0x7F80U;
}

} // namespace nightjar::runner
