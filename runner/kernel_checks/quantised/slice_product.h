#pragma once

#include "runner/backends/operations/team.h"
#include "runner/base/bf16.h"
#include "runner/kernel_checks/quantised/format.h"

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

// The kernels are written once, for a `Block` of `tile_columns` lanes that each backend supplies:
//
//     block.each_lane(body)       calls body(lane) for every lane, and waits for all of them
//     Block::PerLane<T>           a T for each lane, indexed by lane: registers on a GPU
//     block.staging<Rows>()       `step_depth` x Rows floats that the lanes share

inline constexpr int padding_row = -1;

template <int Rows>
struct RowSums {
    float of[Rows];
};

/// Adds one step of one column, in ascending k. Every product is exact in FP32, so fused multiply-adds change no bit.
template <int Rows, ScaleLayout Layout>
NIGHTJAR_ON_DEVICE RowSums<Rows> add_step(RowSums<Rows> sums, const float* staged, const Operands& in,
                                          std::size_t first) {
    for (int group = 0; group < step_depth; group += scale_group) {
        const float scale = decode_e4m3(read_scale<Layout>(in.scales, (first + group) / scale_group));
        std::uint64_t codes = 0;
        __builtin_memcpy(&codes, __builtin_assume_aligned(in.codes + (first + group) / 2, sizeof codes), sizeof codes);
        for (int k = group; k < group + scale_group; ++k, codes >>= 4U) {
            const float weight = decode_e2m1(static_cast<unsigned>(codes)) * scale;
            for (int row = 0; row < Rows; ++row)
                sums.of[row] += staged[k * Rows + row] * weight;
        }
    }
    return sums;
}

NIGHTJAR_ON_DEVICE inline int row_block_of(const Operands& in, int tile) {
    return tile / tiles_across(in.columns, tile_columns);
}

/// May lie beyond the last column.
NIGHTJAR_ON_DEVICE inline int column_of(const Operands& in, int tile, int lane) {
    return tile % tiles_across(in.columns, tile_columns) * tile_columns + lane;
}

/// A slice's FP32 sums, without the global scale. `token_of(row)` is a row of the activations, or `padding_row`.
template <int Rows, ScaleLayout Layout, typename Block, typename TokenOf>
NIGHTJAR_ON_DEVICE auto multiply_slice(Block& block, const Operands& in, int expert, Slice slice, TokenOf token_of) {
    typename Block::template PerLane<RowSums<Rows>> sums{};
    float* staged = block.template staging<Rows>();
    const auto depth = static_cast<std::size_t>(in.depth);
    for (int k = slice.first * step_depth; k < slice.last * step_depth; k += step_depth) {
        block.each_lane([&](int lane) {
            for (int i = lane; i < step_depth * Rows; i += tile_columns) {
                const int token = token_of(i % Rows);
                staged[i] = token == padding_row ? 0 : widen(in.activations[token * depth + k + i / Rows]);
            }
        });
        block.each_lane([&](int lane) {
            if (const int column = column_of(in, slice.tile, lane); column < in.columns)
                sums[lane] = add_step<Rows, Layout>(
                    sums[lane], staged, in, (static_cast<std::size_t>(expert) * in.columns + column) * depth + k);
        });
    }
    return sums;
}

} // namespace nightjar::runner::quantised
