#include "runner/diff/mismatches.h"

#include <fmt/format.h>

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

namespace {

/// Scattered differences pass for a pattern about once in this many tries of a description.
constexpr double odds_against_chance = 1e5;

/// The lines, rows or columns, that hold all the differences.
struct Confinement {
    std::string phrase;
    /// The logarithm of the odds against scattered differences fitting any description of this kind.
    double surprise = 0;
};

double log_choose(std::size_t all, std::size_t chosen) {
    const auto log_factorial = [](std::size_t count) { return std::lgamma(static_cast<double>(count) + 1); };
    return log_factorial(all) - log_factorial(chosen) - log_factorial(all - chosen);
}

std::vector<std::size_t> occupied_lines(const std::vector<std::size_t>& counts) {
    std::vector<std::size_t> lines;
    for (std::size_t line = 0; line < counts.size(); ++line) {
        if (counts[line] > 0)
            lines.push_back(line);
    }
    return lines;
}

/// Ascending numbers as runs: "3, 8-15".
std::string list_runs(const std::vector<std::size_t>& lines) {
    constexpr std::size_t most_runs = 6;
    std::vector<std::string> runs;
    for (std::size_t start = 0, end = 0; start < lines.size(); start = ++end) {
        if (runs.size() == most_runs)
            return fmt::format("{} and {} more", fmt::join(runs, ", "), lines.size() - start);
        while (end + 1 < lines.size() && lines[end + 1] == lines[end] + 1)
            ++end;
        runs.push_back(end == start ? std::to_string(lines[start]) : fmt::format("{}-{}", lines[start], lines[end]));
    }
    return fmt::format("{}", fmt::join(runs, ", "));
}

std::optional<std::string> confinement(const std::vector<std::size_t>& counts, std::size_t differing,
                                       std::string_view noun) {
    const std::vector<std::size_t> lines = occupied_lines(counts);
    std::optional<Confinement> best;
    const auto consider = [&](std::size_t covered, double log_descriptions, std::string phrase) {
        const double share = static_cast<double>(covered) / static_cast<double>(counts.size());
        const double surprise = -static_cast<double>(differing) * std::log(share) - log_descriptions;
        if (surprise > (best ? best->surprise : std::log(odds_against_chance)))
            best = {std::move(phrase), surprise};
    };

    consider(lines.size(), log_choose(counts.size(), lines.size()),
             fmt::format("{}{} {}", noun, lines.size() == 1 ? "" : "s", list_runs(lines)));
    consider(lines.back() - lines.front() + 1, 2 * std::log(static_cast<double>(counts.size())),
             fmt::format("{}s {}-{}", noun, lines.front(), lines.back()));
    constexpr std::size_t widest_tile = 256;
    for (std::size_t period = 2; period <= std::min(widest_tile, counts.size() / 2); period *= 2) {
        std::vector<std::size_t> folded(period);
        for (const std::size_t line : lines)
            ++folded[line % period];
        const std::vector<std::size_t> offsets = occupied_lines(folded);
        std::size_t covered = 0;
        for (const std::size_t offset : offsets)
            covered += (counts.size() - offset + period - 1) / period;
        consider(covered, log_choose(period, offsets.size()),
                 fmt::format("{}s {} of every {}", noun, list_runs(offsets), period));
    }
    return best ? std::optional(best->phrase) : std::nullopt;
}

std::string describe_places(const Mismatches& found) {
    const auto rows = confinement(found.by_row, found.differing, "row");
    const auto columns = confinement(found.by_column, found.differing, "column");
    if (rows && columns)
        return fmt::format("All differences lie in {} and in {}", *rows, *columns);
    if (rows || columns)
        return fmt::format("All differences lie in {}", rows ? *rows : *columns);
    const std::size_t row_count = found.by_row.size();
    const std::size_t column_count = found.by_column.size();
    if (found.differing == row_count * column_count)
        return "Every value differs";
    return fmt::format("The differences lie in {} of {} rows and {} of {} columns, confined to no block or stride "
                       "beyond chance",
                       occupied_lines(found.by_row).size(), row_count, occupied_lines(found.by_column).size(),
                       column_count);
}

std::string describe_values(const Mismatches& found, const OutputPair& outputs) {
    constexpr std::size_t fewest = 4;
    const auto is_typical = [&found](std::size_t count) {
        return count >= fewest && count * 10 >= found.differing * 9;
    };
    for (const Side side : both_sides) {
        if (is_typical(found.alone_zero[side]))
            return fmt::format("; {} is zero in {} of them, as if never written", quoted_name(outputs, side),
                               found.alone_zero[side]);
    }
    if (is_typical(found.power_of_two_ratios))
        return fmt::format("; {} of them differ only by the sign or a power of two", found.power_of_two_ratios);
    return "";
}

} // namespace

std::string describe_pattern(const Mismatches& found, const OutputPair& outputs) {
    if (found.differing == 0)
        return "No value differs.";
    if (found.differing == 1)
        return fmt::format("The one difference is at row {}, column {}.", occupied_lines(found.by_row).front(),
                           occupied_lines(found.by_column).front());
    return describe_places(found) + describe_values(found, outputs) + '.';
}

} // namespace nightjar::runner
