#pragma once

#include "runner/base/bf16.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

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

/// Draws what PyTorch's CPU generator draws from the same seed, so that we run the nightly's own model and prompts.
/// The standard distributions would not do: their algorithms are left to each library.
class RandomStream {
public:
    explicit RandomStream(std::uint32_t seed) : m_engine(seed) {}

    std::vector<std::int32_t> tokens(std::size_t count, int vocabulary);

    /// Uniform within 1 / sqrt(`inputs`) of zero, stored [outputs, inputs].
    std::vector<Bf16> matrix(int outputs, int inputs);

    /// Standard normal. `count` must be a multiple of 16, the run that PyTorch transforms at a time.
    std::vector<Bf16> normal(std::size_t count);

    /// The same two, into memory that the caller has.
    void fill_uniform(std::span<Bf16> values, int inputs);
    void fill_normal(std::span<Bf16> values);

private:
    MersenneTwister m_engine;
};

} // namespace nightjar::runner
