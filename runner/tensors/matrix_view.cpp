#include "runner/tensors/matrix_view.h"

#include "runner/base/bf16.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace nightjar::runner {
namespace {

struct FloatFormat {
    double unit_roundoff;
    double smallest_normal;
    double largest_finite;
};

const FloatFormat& format_of(Dtype dtype) {
    static constexpr std::array<FloatFormat, 3> formats{{{bf16_unit_roundoff, 0x1p-126, 0x1.FEp127},
                                                         {0x1p-11, 0x1p-14, 65504},
                                                         {0x1p-24, 0x1p-126, std::numeric_limits<float>::max()}}};
    return formats.at(static_cast<std::size_t>(dtype));
}

float decode_fp16(std::uint32_t bits) {
    const std::uint32_t exponent = (bits >> 10U) & 0x1FU;
    const std::uint32_t fraction = bits & 0x3FFU;
    const std::uint32_t wide_exponent = exponent == 0x1FU ? 0xFFU : exponent + (127U - 15U);
    const float magnitude = exponent == 0 ? static_cast<float>(fraction) * 0x1p-24F
                                          : std::bit_cast<float>(wide_exponent << 23U | fraction << 13U);
    return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

} // namespace

double unit_roundoff(Dtype dtype) {
    return format_of(dtype).unit_roundoff;
}

double smallest_normal(Dtype dtype) {
    return format_of(dtype).smallest_normal;
}

double largest_finite(Dtype dtype) {
    return format_of(dtype).largest_finite;
}

double spacing_at(Dtype dtype, double value) {
    constexpr std::uint64_t exponent_field = std::uint64_t{0x7FF} << 52U;
    const auto power_of_two = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & exponent_field);
    return 2 * unit_roundoff(dtype) * std::max(power_of_two, smallest_normal(dtype));
}

float decode(Dtype dtype, std::uint32_t bits) {
    if (dtype == Dtype::fp32)
        return std::bit_cast<float>(bits);
    return dtype == Dtype::fp16 ? decode_fp16(bits) : widen({static_cast<std::uint16_t>(bits)});
}

double round_to(Dtype dtype, double value) {
    if (!std::isfinite(value))
        return value;
    const double spacing = spacing_at(dtype, value);
    const double rounded = std::rint(value / spacing) * spacing;
    return std::abs(rounded) > largest_finite(dtype) ? std::copysign(HUGE_VAL, value) : rounded;
}

std::uint64_t ulp_distance(Dtype dtype, std::uint32_t first_bits, std::uint32_t second_bits) {
    const std::uint32_t sign = dtype == Dtype::fp32 ? 0x80000000U : 0x8000U;
    const auto position = [sign](std::uint32_t bits) {
        const std::int64_t steps = bits & ~sign;
        return (bits & sign) != 0 ? -steps : steps;
    };
    return static_cast<std::uint64_t>(std::abs(position(first_bits) - position(second_bits)));
}

} // namespace nightjar::runner
