#pragma once

#include "runner/backends/operations/team.h"

#include <cstdint>
#include <string_view>

namespace nightjar::runner::operations {

/// Output number `index` of SplitMix64 started from `key`, which needs none of the outputs before it.
NIGHTJAR_HOST_DEVICE inline std::uint64_t random_bits(std::uint64_t key, std::uint64_t index) {
    std::uint64_t bits = key + (index + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31U);
}

/// A tensor's hash is the wrapping sum of these, over words of four elements and with zeros after the last. A term
/// depends on where its word lies, and yet the terms can be added in any order.
inline constexpr std::size_t hashed_word_size = 4;
NIGHTJAR_HOST_DEVICE inline std::uint64_t hash_word(const Bf16* first, std::size_t count, std::size_t index) {
    std::uint64_t word = 0;
    for (std::size_t i = 0; i < hashed_word_size; ++i)
        word |= i < count ? std::uint64_t{first[i].bits} << (16 * i) : 0;
    return random_bits(word, index);
}

/// Gives each named tensor a sequence of its own.
inline std::uint64_t random_key(std::uint32_t seed, std::string_view name) {
    std::uint64_t key = seed;
    for (const char letter : name)
        key = random_bits(key, static_cast<unsigned char>(letter));
    return key;
}

/// Fills `out` with `runs` runs of one endless sequence of normal values: `length` of every `period`, from `first`.
struct DrawNormal {
    static constexpr std::size_t chunk = 4096;

    Bf16* out;
    std::uint64_t key;
    float mean;
    float deviation;
    std::size_t runs;
    std::size_t period;
    std::size_t first;
    std::size_t length;

    std::size_t items() const { return runs * ((length + chunk - 1) / chunk); }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t item) const {
        const std::size_t run = item % runs;
        const std::size_t start = item / runs * chunk;
        team.each(length - start < chunk ? length - start : chunk, [&](std::size_t i) {
            const std::uint64_t bits = random_bits(key, run * period + first + start + i);
            // Box and Muller's transform, of two 24-bit fractions.
            const float radius = sqrtf(-2 * logf(static_cast<float>((bits >> 40U) + 1) * 0x1p-24F));
            const float angle = static_cast<float>(bits & 0xFFFFFFU) * (6.2831853F * 0x1p-24F);
            out[run * length + start + i] = narrow(mean + deviation * radius * cosf(angle));
        });
    }
};

} // namespace nightjar::runner::operations
