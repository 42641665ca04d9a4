#pragma once

#include "runner/base/bf16.h"

#include <cstdint>

namespace nightjar::runner::quantised {

/// A thread block has a lane for each column of a tile, and goes through K a step at a time.
inline constexpr int tile_columns = 256;
inline constexpr int step_depth = 32;

NIGHTJAR_HOST_DEVICE constexpr int tiles_across(int extent, int tile) {
    return (extent + tile - 1) / tile;
}

/// The steps [first, last) of one tile.
struct Slice {
    int tile;
    int first;
    int last;
};

/// Shares the steps of all tiles out in equal runs, one for each block. Where K is cut thus depends on the grid.
struct Stripes {
    int tiles;
    int steps;  ///< Of one tile.
    int blocks; ///< From 1 to `units()`, so that none is idle.

    NIGHTJAR_HOST_DEVICE std::int64_t units() const { return std::int64_t{tiles} * steps; }
    NIGHTJAR_HOST_DEVICE int first_block(int tile) const { return owner(std::int64_t{tile} * steps); }
    NIGHTJAR_HOST_DEVICE int last_block(int tile) const { return owner(std::int64_t{tile + 1} * steps - 1); }
    NIGHTJAR_HOST_DEVICE int first_tile(int block) const { return static_cast<int>(start(block) / steps); }
    NIGHTJAR_HOST_DEVICE int last_tile(int block) const { return static_cast<int>((start(block + 1) - 1) / steps); }

    NIGHTJAR_HOST_DEVICE Slice slice(int block, int tile) const {
        const std::int64_t first = start(block) - std::int64_t{tile} * steps;
        const std::int64_t last = start(block + 1) - std::int64_t{tile} * steps;
        return {tile, first < 0 ? 0 : static_cast<int>(first), last > steps ? steps : static_cast<int>(last)};
    }

private:
    NIGHTJAR_HOST_DEVICE std::int64_t start(int block) const { return units() * block / blocks; }
    NIGHTJAR_HOST_DEVICE int owner(std::int64_t unit) const {
        return static_cast<int>(((unit + 1) * blocks - 1) / units());
    }
};

} // namespace nightjar::runner::quantised
