#include "runner/nn/random_stream.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <numbers>
#include <stdexcept>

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

namespace {

constexpr std::size_t normal_pairs = 8;

float unit_of(std::uint32_t bits) {
    return static_cast<float>(static_cast<std::int32_t>(bits & 0xFFFFFFU)) * 0x1p-24F;
}

/// Box-Muller, on the next `values.size()` outputs of `engine`.
void draw_normal(MersenneTwister engine, std::span<Bf16> values) {
    std::array<std::uint32_t, 2 * normal_pairs> bits{};
    for (std::size_t start = 0; start < values.size(); start += bits.size()) {
        engine.generate(bits);
        for (std::size_t j = 0; j < normal_pairs; ++j) {
            const float radius = std::sqrt(-2 * std::log(1 - unit_of(bits[j])));
            const float angle = 2 * std::numbers::pi_v<float> * unit_of(bits[j + normal_pairs]);
            values[start + j] = narrow(radius * std::cos(angle));
            values[start + j + normal_pairs] = narrow(radius * std::sin(angle));
        }
    }
}

} // namespace

std::vector<std::int32_t> RandomStream::tokens(std::size_t count, int vocabulary) {
    std::vector<std::uint32_t> bits(count);
    m_engine.generate(bits);
    std::vector<std::int32_t> drawn(count);
    for (std::size_t i = 0; i < count; ++i)
        drawn[i] = static_cast<std::int32_t>(bits[i] % static_cast<std::uint32_t>(vocabulary));
    return drawn;
}

std::vector<Bf16> RandomStream::matrix(int outputs, int inputs) {
    std::vector<Bf16> drawn(static_cast<std::size_t>(outputs) * static_cast<std::size_t>(inputs));
    fill_uniform(drawn, inputs);
    return drawn;
}

std::vector<Bf16> RandomStream::normal(std::size_t count) {
    std::vector<Bf16> drawn(count);
    fill_normal(drawn);
    return drawn;
}

void RandomStream::fill_uniform(std::span<Bf16> values, int inputs) {
    const auto bound = static_cast<float>(1 / std::sqrt(inputs));
    std::array<std::uint32_t, 2048> chunk{};
    for (std::size_t start = 0; start < values.size(); start += chunk.size()) {
        const auto bits = std::span(chunk).first(std::min(chunk.size(), values.size() - start));
        m_engine.generate(bits);
        std::ranges::transform(bits, &values[start],
                               [bound](std::uint32_t drawn) { return narrow(-bound + 2 * bound * unit_of(drawn)); });
    }
}

void RandomStream::fill_normal(std::span<Bf16> values) {
    if (values.size() % (2 * normal_pairs) != 0)
        throw std::invalid_argument("normal values are drawn 16 at a time");
    // The transform costs far more than the bits, so each piece gets a thread and a copy of the engine, and the engine
    // itself skips ahead. Where no thread can be had, the piece is drawn in `get`.
    constexpr std::size_t piece_size = std::size_t{1} << 21U;
    std::vector<std::future<void>> pieces;
    std::array<std::uint32_t, 2048> skipped{};
    for (std::size_t start = 0; start < values.size(); start += piece_size) {
        const auto piece = values.subspan(start, std::min(piece_size, values.size() - start));
        const bool last = start + piece.size() == values.size();
        pieces.push_back(std::async(last ? std::launch::deferred : std::launch::async | std::launch::deferred,
                                    [engine = m_engine, piece] { draw_normal(engine, piece); }));
        for (std::size_t done = 0; done < piece.size(); done += skipped.size())
            m_engine.generate(std::span(skipped).first(std::min(skipped.size(), piece.size() - done)));
    }
    for (; !pieces.empty(); pieces.pop_back())
        pieces.back().get();
}

} // namespace nightjar::runner
