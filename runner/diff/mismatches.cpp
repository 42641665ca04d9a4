#include "runner/diff/mismatches.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace nightjar::runner {
namespace {

MismatchMap blank_map(std::size_t rows, std::size_t columns) {
    constexpr std::size_t most_rows = 64;
    constexpr std::size_t most_columns = 128;
    const auto parts = [](std::size_t whole, std::size_t part) { return (whole + part - 1) / part; };
    // Cells are powers of two, as a kernel's tiles are, so that a bad tile does not smear over its neighbours.
    MismatchMap map;
    map.cell_rows = std::bit_ceil(parts(rows, most_rows));
    map.cell_columns = std::bit_ceil(parts(columns, most_columns));
    map.rows = parts(rows, map.cell_rows);
    map.columns = parts(columns, map.cell_columns);
    map.counts.resize(map.rows * map.columns);
    return map;
}

/// The bins are 0, 1, 2, 3-4, 5-8 and so on.
void count_in_histogram(std::vector<UlpBin>& bins, std::uint64_t ulps) {
    const std::size_t index = ulps == 0 ? 0 : std::bit_width(ulps - 1) + 1;
    while (bins.size() <= index) {
        const std::uint64_t low = bins.empty() ? 0 : bins.back().high + 1;
        bins.push_back({low, low < 2 ? low : 2 * (low - 1), 0});
    }
    ++bins[index].count;
}

void note_finite_difference(Mismatches& found, Place place, PerSide<float> values, std::uint64_t ulps) {
    const double distance = std::abs(static_cast<double>(values.first) - values.second);
    ++found.differing_finite;
    found.max_abs = std::max(found.max_abs, distance);
    found.max_ulp = std::max(found.max_ulp, ulps);
    found.row_severity[place.row] = std::max(found.row_severity[place.row], distance);
    count_in_histogram(found.ulp_histogram, ulps);

    const auto fraction = [](float value) { return std::bit_cast<std::uint32_t>(value) & 0x7FFFFFU; };
    if (ulps == 0)
        ++found.signed_zeros;
    else if (values.first == 0 || values.second == 0)
        ++found.alone_zero[values.first == 0 ? Side::first : Side::second];
    else if (fraction(values.first) == fraction(values.second))
        ++found.power_of_two_ratios;
}

void note_non_finite(Mismatches& found, Place place, PerSide<float> values, Dtype dtype) {
    found.row_severity[place.row] = HUGE_VAL;
    for (const Side side : both_sides) {
        const float value = values[side];
        const float other = side == Side::first ? values.second : values.first;
        if (std::isfinite(value))
            continue;
        if (std::isnan(value))
            found.nans[side].add(place);
        else
            ++found.infinities[side];
        const bool may_be_overflow = std::isinf(value) && std::signbit(value) == std::signbit(other) &&
                                     std::abs(other) >= largest_finite(dtype) / 2;
        if (std::isfinite(other) && !may_be_overflow)
            found.alone_non_finite[side].add(place);
    }
}

} // namespace

Mismatches find_mismatches(const MatrixView& first, const MatrixView& second) {
    Mismatches found;
    if (first.size() == 0)
        return found;
    found.by_row.resize(first.rows);
    found.by_column.resize(first.columns);
    found.row_severity.resize(first.rows);
    MismatchMap map = blank_map(first.rows, first.columns);

    for (std::size_t row = 0; row < first.rows; ++row) {
        std::size_t* const cells = &map.counts[row / map.cell_rows * map.columns];
        for (std::size_t column = 0; column < first.columns; ++column) {
            const PerSide<std::uint32_t> bits{first.bits(row, column), second.bits(row, column)};
            const PerSide<float> values{first.at(row, column), second.at(row, column)};
            const bool finite = std::isfinite(values.first) && std::isfinite(values.second);
            if (!finite)
                note_non_finite(found, {row, column}, values, first.dtype);
            if (bits.first == bits.second)
                continue;
            ++found.differing;
            ++found.by_row[row];
            ++found.by_column[column];
            ++cells[column >> std::countr_zero(map.cell_columns)];
            if (finite)
                note_finite_difference(found, {row, column}, values,
                                       ulp_distance(first.dtype, bits.first, bits.second));
            else if (std::isnan(values.first) && std::isnan(values.second))
                ++found.nan_payloads;
        }
    }
    if (found.differing > 0)
        found.map = std::move(map);
    return found;
}

} // namespace nightjar::runner
