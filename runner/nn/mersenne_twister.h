#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace nightjar::runner {

/// The sequence of std::mt19937, in runs that the compiler vectorises: the largest model draws two billion values.
class MersenneTwister {
public:
    explicit MersenneTwister(std::uint32_t seed);

    void generate(std::span<std::uint32_t> out);

private:
    static constexpr std::size_t state_size = 624;

    void twist();

    std::array<std::uint32_t, state_size> m_state{};
    std::size_t m_used = state_size;
};

} // namespace nightjar::runner
