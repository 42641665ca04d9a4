#include "runner/kernel_checks/quantised/weights.h"

#include "runner/backends/operations/random.h"
#include "runner/kernel_checks/quantised/slice_product.h"

#include <fmt/format.h>

namespace nightjar::runner::quantised {
namespace {

enum class Drawn : std::uint64_t { codes, scales, global_scales, activations };

/// Element i is `make(its random bits, i)`.
template <typename T>
std::vector<T> draw(std::size_t count, std::uint32_t seed, Drawn what, auto make) {
    const std::uint64_t key = operations::random_bits(seed, static_cast<std::uint64_t>(what));
    std::vector<T> values(count);
    for (std::size_t i = 0; i < count; ++i)
        values[i] = static_cast<T>(make(operations::random_bits(key, i), i));
    return values;
}

float fraction_of(std::uint64_t bits) {
    return static_cast<float>(bits >> 40U) * 0x1p-24F;
}

WeightShape checked_shape(const std::vector<Bf16>& activations, const Weights& weights) {
    const WeightShape shape = weights.shape;
    // The columns are even because a BF16 may be added to as half of a 32-bit word.
    if (shape.depth <= 0 || shape.depth % step_depth != 0 || shape.columns <= 0 || shape.columns % 2 != 0)
        throw std::invalid_argument(fmt::format("K must be a multiple of {} and N even, but K is {} and N is {}",
                                                step_depth, shape.depth, shape.columns));
    if (activations.empty() || activations.size() % shape.depth != 0)
        throw std::invalid_argument(
            fmt::format("{} activations are not one or more rows of {}", activations.size(), shape.depth));
    return shape;
}

} // namespace

Weights draw_weights(WeightShape shape, std::uint32_t seed) {
    return {shape, draw<std::uint8_t>(shape.size() / 2, seed, Drawn::codes, [](auto bits, auto) { return bits; }),
            draw<std::uint8_t>(shape.size() / scale_group, seed, Drawn::scales,
                               [](auto bits, auto) { return (1 + (bits >> 3U) % 13) << 3U | (bits & 7U); }),
            draw<float>(shape.experts, seed, Drawn::global_scales,
                        [](auto bits, auto) { return (1 + fraction_of(bits)) / 128; })};
}

Weights draw_exact_weights(WeightShape shape, std::uint32_t seed) {
    const auto two_codes = [](std::uint64_t bits, std::size_t) { return (bits & 0x99U) + 0x11U; };
    const auto one_or_two = [groups = static_cast<std::size_t>(shape.depth / scale_group)](std::uint64_t,
                                                                                           std::size_t i) {
        return (i / groups + i % groups) % 2 == 0 ? 0x38 : 0x40;
    };
    return {shape, draw<std::uint8_t>(shape.size() / 2, seed, Drawn::codes, two_codes),
            draw<std::uint8_t>(shape.size() / scale_group, seed, Drawn::scales, one_or_two),
            std::vector<float>(shape.experts, 0.25F)};
}

std::vector<Bf16> draw_activations(int tokens, int depth, std::uint32_t seed) {
    return draw<Bf16>(static_cast<std::size_t>(tokens) * depth, seed, Drawn::activations,
                      [](auto bits, auto) { return narrow(4 * fraction_of(bits) - 2); });
}

std::vector<std::uint8_t> pack_scales(std::span<const std::uint8_t> scales) {
    // `read_scale` always takes two bytes.
    std::vector<std::uint8_t> packed(scales.size() * packed_scale_bits / 8 + 2);
    for (std::size_t i = 0; i < scales.size(); ++i) {
        if (scales[i] >> packed_scale_bits != 0)
            throw std::invalid_argument(fmt::format("scale {} is negative, and packing keeps no sign", i));
        const std::size_t bit = i * packed_scale_bits;
        const unsigned shifted = static_cast<unsigned>(scales[i]) << bit % 8;
        packed[bit / 8] |= shifted & 0xFFU;
        packed[bit / 8 + 1] |= shifted >> 8U;
    }
    return packed;
}

DeviceOperands::DeviceOperands(Device& device, const std::vector<Bf16>& activations, const Weights& weights,
                               ScaleLayout layout)
    : m_shape(checked_shape(activations, weights)),
      m_activations(device, activations),
      m_codes(device, weights.codes),
      m_scales(device, layout == ScaleLayout::packed ? pack_scales(weights.scales) : weights.scales),
      m_global_scales(device, weights.global_scales) {}

Operands DeviceOperands::view() const {
    return {m_activations.data(),   m_codes.data(), m_scales.data(),
            m_global_scales.data(), m_shape.depth,  m_shape.columns};
}

} // namespace nightjar::runner::quantised
