#pragma once

// An operation is written once for all backends, as a struct of device pointers and sizes with
//
//     std::size_t items() const;
//     NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t item) const;
//
// Items are independent, and a team of `team_size` lanes works on each. All lanes run the body, so it may write memory
// only within `team.each(count, body)`, which shares the indices out and then waits for all lanes. `sum` and `largest`
// give every lane the same result, in an order that depends on the count alone and is the same on every backend.

#include "runner/base/bf16.h"

#include <cmath>
#include <cstddef>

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

} // namespace nightjar::runner::operations
