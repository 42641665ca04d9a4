#include "runner/nn/random_stream.h"

#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace nightjar::runner {

float RandomStream::unit() {
    return static_cast<float>(static_cast<std::int32_t>(m_engine() & 0xFFFFFFU)) * 0x1p-24F;
}

std::vector<std::int32_t> RandomStream::tokens(std::size_t count, int vocabulary) {
    std::vector<std::int32_t> drawn(count);
    for (std::int32_t& token : drawn)
        token = static_cast<std::int32_t>(m_engine() % static_cast<std::uint32_t>(vocabulary));
    return drawn;
}

std::vector<Bf16> RandomStream::matrix(int outputs, int inputs) {
    const auto bound = static_cast<float>(1 / std::sqrt(inputs));
    std::vector<Bf16> drawn(static_cast<std::size_t>(outputs) * static_cast<std::size_t>(inputs));
    for (Bf16& value : drawn)
        value = narrow(-bound + 2 * bound * unit());
    return drawn;
}

std::vector<Bf16> RandomStream::normal(std::size_t count) {
    constexpr std::size_t pairs = 8;
    if (count % (2 * pairs) != 0)
        throw std::invalid_argument("normal values are drawn 16 at a time");
    std::vector<Bf16> drawn(count);
    std::array<float, 2 * pairs> units{};
    for (std::size_t start = 0; start < count; start += units.size()) {
        for (float& value : units)
            value = unit();
        for (std::size_t j = 0; j < pairs; ++j) { // Box-Muller
            const float radius = std::sqrt(-2 * std::log(1 - units[j]));
            const float angle = 2 * std::numbers::pi_v<float> * units[j + pairs];
            drawn[start + j] = narrow(radius * std::cos(angle));
            drawn[start + j + pairs] = narrow(radius * std::sin(angle));
        }
    }
    return drawn;
}

} // namespace nightjar::runner
