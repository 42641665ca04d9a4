#include "runner/nn/mersenne_twister.h"

#include <algorithm>

namespace nightjar::runner {

MersenneTwister::MersenneTwister(std::uint32_t seed) {
    m_state[0] = seed;
    for (std::uint32_t i = 1; i < state_size; ++i)
        m_state[i] = 1812433253U * (m_state[i - 1] ^ (m_state[i - 1] >> 30U)) + i;
}

void MersenneTwister::twist() {
    constexpr std::size_t shift = 397;
    const auto renew = [this](std::size_t i, std::size_t next, std::size_t far) {
        const std::uint32_t joined = (m_state[i] & 0x80000000U) | (m_state[next] & 0x7FFFFFFFU);
        m_state[i] = m_state[far] ^ (joined >> 1U) ^ ((0U - (joined & 1U)) & 0x9908B0DFU);
    };
    for (std::size_t i = 0; i < state_size - shift; ++i)
        renew(i, i + 1, i + shift);
    for (std::size_t i = state_size - shift; i < state_size - 1; ++i)
        renew(i, i + 1, i + shift - state_size);
    renew(state_size - 1, 0, shift - 1);
    m_used = 0;
}

void MersenneTwister::generate(std::span<std::uint32_t> out) {
    while (!out.empty()) {
        if (m_used == state_size)
            twist();
        const std::size_t count = std::min(out.size(), state_size - m_used);
        std::ranges::transform(std::span(m_state).subspan(m_used, count), out.begin(), [](std::uint32_t value) {
            value ^= value >> 11U;
            value ^= (value << 7U) & 0x9D2C5680U;
            value ^= (value << 15U) & 0xEFC60000U;
            return value ^ (value >> 18U);
        });
        m_used += count;
        out = out.subspan(count);
    }
}

} // namespace nightjar::runner
