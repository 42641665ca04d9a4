#pragma once

#include "runner/base/bf16.h"

#include <cmath>
#include <cstddef>
#include <cstdint>

// An operation is written once for all backends, as a struct of device pointers and sizes with
//
//     std::size_t items() const;
//     NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t item) const;
//
// Items are independent, and a team of `team_size` lanes works on each. All lanes run the body, so it may write memory
// only within `team.each(count, body)`, which shares the indices out and then waits for all lanes. `sum` and `largest`
// give every lane the same result, in an order that depends on the count alone and is the same on every backend.

#if defined(__CUDACC__) || defined(__HIPCC__)
#define NIGHTJAR_ON_DEVICE __attribute__((device))
#else
#define NIGHTJAR_ON_DEVICE
#endif

namespace nightjar::runner::operations {

inline constexpr unsigned team_size = 128;
/// Lanes are folded in groups of this many, at distances 16, 8, 4, 2 and 1.
inline constexpr unsigned fold_width = 32;

struct Add {
    static constexpr float identity = 0;
    NIGHTJAR_ON_DEVICE float operator()(float a, float b) const { return a + b; }
};

struct Larger {
    static constexpr float identity = -INFINITY;
    NIGHTJAR_ON_DEVICE float operator()(float a, float b) const { return a > b ? a : b; }
};

/// A lane takes four neighbouring terms of every 512.
template <typename Fold, typename Term>
NIGHTJAR_ON_DEVICE float fold_lane(Fold fold, std::size_t lane, std::size_t count, Term term) {
    constexpr std::size_t neighbours = 4;
    float result = Fold::identity;
    for (std::size_t first = lane * neighbours; first < count; first += team_size * neighbours) {
        for (std::size_t i = first; i < first + neighbours && i < count; ++i)
            result = fold(result, term(i));
    }
    return result;
}

/// The four groups' results, which lie in their first lanes, at distances 2 and 1.
template <typename Fold>
NIGHTJAR_ON_DEVICE float fold_groups(Fold fold, const float* lanes) {
    constexpr std::size_t step = fold_width;
    return fold(fold(lanes[0], lanes[2 * step]), fold(lanes[step], lanes[3 * step]));
}

NIGHTJAR_ON_DEVICE float sum(auto team, std::size_t count, auto term) {
    return team.reduce(Add{}, count, term);
}

NIGHTJAR_ON_DEVICE float largest(auto team, std::size_t count, auto term) {
    return team.reduce(Larger{}, count, term);
}

/// Writes a value that all lanes know.
template <typename T>
NIGHTJAR_ON_DEVICE void store(auto team, T& place, T value) {
    team.each(1, [&](std::size_t) { place = value; });
}

inline constexpr float norm_epsilon = 1e-6F;

NIGHTJAR_ON_DEVICE inline float sigmoid(float x) {
    return 1 / (1 + expf(-x));
}

NIGHTJAR_ON_DEVICE inline float sigmoid_slope(float x) {
    return sigmoid(x) * (1 - sigmoid(x));
}

NIGHTJAR_ON_DEVICE inline float silu(float x) {
    return x * sigmoid(x);
}

NIGHTJAR_ON_DEVICE inline float silu_slope(float x) {
    return sigmoid(x) + x * sigmoid_slope(x);
}

/// In one lane: neighbours are joined level by level, and an odd last one moves up unchanged. `count` is at least 1.
NIGHTJAR_ON_DEVICE float pair_tree(std::size_t count, auto term, auto join) {
    float subtrees[32] = {};
    std::size_t open = 0;
    for (std::size_t i = 0; i < count; ++i) {
        float value = term(i);
        for (std::size_t carries = i; carries % 2 == 1; carries /= 2)
            value = join(subtrees[--open], value);
        subtrees[open++] = value;
    }
    float total = subtrees[--open];
    while (open > 0)
        total = join(subtrees[--open], total);
    return total;
}

/// A row divided by sqrt(`share` * its sum of squares + epsilon): a share of 1 gives unit length, 1 / width an RMS
/// norm.
class Normalised {
public:
    NIGHTJAR_ON_DEVICE Normalised(auto team, const Bf16* row, std::size_t width, float share)
        : m_row(row), m_width(width), m_share(share) {
        const float squares = sum(team, width, [&](std::size_t i) { return widen(row[i]) * widen(row[i]); });
        m_factor = 1 / sqrtf(share * squares + norm_epsilon);
    }

    NIGHTJAR_ON_DEVICE float operator[](std::size_t i) const { return widen(m_row[i]) * m_factor; }

    /// From `gradient(i)` of the normalised row, calls `write(i, gradient of the row)`.
    NIGHTJAR_ON_DEVICE void backward(auto team, auto gradient, auto write) const {
        const float along = m_share * sum(team, m_width, [&](std::size_t i) { return gradient(i) * (*this)[i]; });
        team.each(m_width, [&](std::size_t i) { write(i, m_factor * (gradient(i) - along * (*this)[i])); });
    }

private:
    const Bf16* m_row;
    std::size_t m_width;
    float m_share;
    float m_factor = 0;
};

NIGHTJAR_ON_DEVICE Normalised rms_normalised(auto team, const Bf16* row, std::size_t width) {
    return {team, row, width, 1 / static_cast<float>(width)};
}

/// The run of token ids that one rank owns.
struct VocabularyShard {
    std::size_t first;
    std::size_t size;

    NIGHTJAR_ON_DEVICE std::size_t local(std::int32_t id) const { return static_cast<std::size_t>(id) - first; }
    /// An id below `first` wraps round, and so is too large as well.
    NIGHTJAR_ON_DEVICE bool owns(std::int32_t id) const { return local(id) < size; }
};

} // namespace nightjar::runner::operations
