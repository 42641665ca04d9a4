#include "runner/diff/oracle.h"

#include "runner/tensors/matrix_view.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>
#include <span>
#include <thread>
#include <vector>

#if defined(__x86_64__)
#define NIGHTJAR_ALSO_WITH_FMA __attribute__((target_clones("fma", "default")))
#else
#define NIGHTJAR_ALSO_WITH_FMA
#endif

namespace nightjar::runner {
namespace {

/// Some rows of a product in FP64, row-major: y = sum(a w), and S = sum |a w|.
struct OracleRows {
    std::vector<double> sums;
    std::vector<double> magnitudes;
};

// A tile's sums stay in registers, and a panel of the right operand in cache.
constexpr std::size_t tile_rows = 4;
constexpr std::size_t tile_columns = 8;
constexpr std::size_t panel_width = 64;
constexpr std::size_t panel_depth = 256;

constexpr std::size_t padded(std::size_t count, std::size_t multiple) {
    return (count + multiple - 1) / multiple * multiple;
}

/// Adds [tile_rows, depth] x [depth, panel_width] to `sums`. `left` is stored [depth][tile_rows], and `right`
/// [tile][panel_depth][tile_columns]. The products are exact, so that fusing them changes no bit.
NIGHTJAR_ALSO_WITH_FMA void add_panel_product(const double* left, const double* right, std::size_t depth,
                                              double* sums) {
    using Lanes = double __attribute__((vector_size(tile_columns / 2 * sizeof(double))));
    for (std::size_t column = 0; column < panel_width; column += tile_columns) {
        Lanes tile[tile_rows][2] = {};
        for (std::size_t k = 0; k < depth; ++k) {
            const double* const weights = right + column * panel_depth + k * tile_columns;
            const Lanes low{weights[0], weights[1], weights[2], weights[3]};
            const Lanes high{weights[4], weights[5], weights[6], weights[7]};
#pragma GCC unroll 4
            for (std::size_t row = 0; row < tile_rows; ++row) {
                tile[row][0] += left[k * tile_rows + row] * low;
                tile[row][1] += left[k * tile_rows + row] * high;
            }
        }
        double finished[tile_rows][tile_columns];
        std::memcpy(finished, tile, sizeof finished);
        for (std::size_t row = 0; row < tile_rows; ++row) {
            for (std::size_t lane = 0; lane < tile_columns; ++lane)
                sums[row * panel_width + column + lane] += finished[row][lane];
        }
    }
}

/// Values for y, beside their absolute values for S.
struct WithMagnitudes {
    explicit WithMagnitudes(std::size_t count) : values(count), magnitudes(count) {}

    void set(std::size_t index, double value) {
        values[index] = value;
        magnitudes[index] = std::abs(value);
    }

    std::vector<double> values;
    std::vector<double> magnitudes;
};

class PanelProduct {
public:
    PanelProduct(const MatrixView& lhs, const MatrixView& rhs, std::span<const std::size_t> rows,
                 std::vector<std::size_t> ks)
        : m_rhs(rhs), m_rows(rows.size()), m_ks(std::move(ks)), m_left(padded(m_rows, tile_rows) * m_ks.size()) {
        for (std::size_t row = 0; row < m_rows; ++row) {
            const std::size_t start = row / tile_rows * tile_rows * m_ks.size() + row % tile_rows;
            for (std::size_t i = 0; i < m_ks.size(); ++i)
                m_left.set(start + i * tile_rows, lhs.at(rows[row], m_ks[i]));
        }
    }

    /// Fills the columns of one panel, and so may run beside the other panels.
    void compute(std::size_t first_column, WithMagnitudes& right, OracleRows& result) const {
        const std::size_t width = std::min(panel_width, m_rhs.columns - first_column);
        WithMagnitudes sums(padded(m_rows, tile_rows) * panel_width);
        for (std::size_t first = 0; first < m_ks.size(); first += panel_depth) {
            const std::size_t depth = std::min(panel_depth, m_ks.size() - first);
            for (std::size_t k = 0; k < depth; ++k) {
                for (std::size_t column = 0; column < width; ++column) {
                    const std::size_t lane = column % tile_columns;
                    right.set((column - lane) * panel_depth + k * tile_columns + lane,
                              m_rhs.at(m_ks[first + k], first_column + column));
                }
            }
            for (std::size_t row = 0; row < m_rows; row += tile_rows) {
                const std::size_t start = row * m_ks.size() + first * tile_rows;
                add_panel_product(&m_left.values[start], right.values.data(), depth, &sums.values[row * panel_width]);
                add_panel_product(&m_left.magnitudes[start], right.magnitudes.data(), depth,
                                  &sums.magnitudes[row * panel_width]);
            }
        }
        for (std::size_t row = 0; row < m_rows; ++row) {
            const std::size_t start = row * m_rhs.columns + first_column;
            std::copy_n(&sums.values[row * panel_width], width, &result.sums[start]);
            std::copy_n(&sums.magnitudes[row * panel_width], width, &result.magnitudes[start]);
        }
    }

private:
    MatrixView m_rhs;
    std::size_t m_rows;
    std::vector<std::size_t> m_ks;
    WithMagnitudes m_left;
};

/// Uses no BLAS: that may be the library under test, and `diff` must start without one. `rhs_is_finite` allows
/// skipping every k at which all these rows are zero.
OracleRows multiply_in_fp64(const MatrixView& lhs, const MatrixView& rhs, std::span<const std::size_t> rows,
                            bool rhs_is_finite) {
    std::vector<std::size_t> ks;
    for (std::size_t k = 0; k < lhs.columns; ++k) {
        if (!rhs_is_finite || std::ranges::any_of(rows, [&](std::size_t row) { return lhs.at(row, k) != 0; }))
            ks.push_back(k);
    }
    constexpr std::size_t work_for_a_thread = std::size_t{1} << 22U;
    const std::size_t outputs = rows.size() * rhs.columns;
    const std::size_t threads =
        std::max<std::size_t>(1, std::min({outputs * ks.size() / work_for_a_thread, rhs.columns / panel_width,
                                           std::size_t{std::thread::hardware_concurrency()}}));

    const PanelProduct product(lhs, rhs, rows, std::move(ks));
    OracleRows result{std::vector<double>(outputs), std::vector<double>(outputs)};
    const auto compute_share = [&](std::size_t thread) {
        WithMagnitudes right(panel_width * panel_depth);
        for (std::size_t column = thread * panel_width; column < rhs.columns; column += threads * panel_width)
            product.compute(column, right, result);
    };
    std::vector<std::future<void>> others;
    for (std::size_t thread = 1; thread < threads; ++thread)
        others.push_back(std::async(compute_share, thread));
    compute_share(0);
    for (auto& other : others)
        other.get();
    return result;
}

/// All rows if the budget allows. Otherwise up to three quarters of it go to the rows that differ most, and the rest
/// to rows spread evenly from the first to the last, where a fault that both sides share would show.
std::vector<std::size_t> rows_to_judge(const Mismatches& found, const DeclaredProduct& product) {
    constexpr std::size_t fewest_rows = 16;
    const std::size_t affordable =
        std::max(fewest_rows, product.oracle_budget / std::max<std::size_t>(product.rhs.size(), 1));
    std::vector<std::size_t> rows(found.by_row.size());
    std::iota(rows.begin(), rows.end(), 0);
    if (rows.size() <= affordable)
        return rows;

    const std::size_t last = rows.back();
    std::erase_if(rows, [&found](std::size_t row) { return found.by_row[row] == 0 && found.row_severity[row] == 0; });
    std::ranges::stable_sort(rows, std::greater(), [&found](std::size_t row) { return found.row_severity[row]; });
    rows.resize(std::min(rows.size(), affordable / 4 * 3));
    const std::size_t spread = affordable - rows.size();
    for (std::size_t i = 0; i < spread; ++i)
        rows.push_back(i * last / (spread - 1));
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    return rows;
}

class OutputJudge {
public:
    OutputJudge(const OutputPair& outputs, const DeclaredProduct& product, const PerSide<ErrorBound>& bounds,
                JudgementRules rules)
        : m_outputs(outputs), m_product(product), m_bounds(bounds), m_rules(rules) {}

    void judge(Place place, double sum, double magnitude, OracleJudgement& judgement) const {
        const MatrixView& first = m_outputs.first.values;
        const MatrixView& second = m_outputs.second.values;
        const PerSide<double> observed{first.at(place.row, place.column), second.at(place.row, place.column)};
        for (const Side side : both_sides)
            judge_side(side, place, observed[side], sum, magnitude, judgement.sides[side]);

        ++judgement.outputs;
        if (first.bits(place.row, place.column) == second.bits(place.row, place.column))
            return;
        ++judgement.differing;
        const double midpoint = (observed.first + observed.second) / 2;
        if (std::isfinite(midpoint) && std::isfinite(sum) &&
            std::abs(observed.first - observed.second) == spacing_at(m_rules.rounded_to, midpoint)) {
            ++judgement.neighbours;
            const double distance = in_fp32_units(std::abs(midpoint - m_product.scale * sum), magnitude);
            judgement.furthest_midpoint = std::max(judgement.furthest_midpoint, distance);
        }
    }

private:
    double in_fp32_units(double error, double magnitude) const {
        const double unit = unit_roundoff(Dtype::fp32) * magnitude * std::abs(m_product.scale);
        return unit > 0 ? error / unit : 0;
    }

    void judge_side(Side side, Place place, double observed, double sum, double magnitude, SideJudgement& tally) const {
        const ErrorBound& bound = m_bounds[side];
        const double exact = m_product.scale * sum;
        // Inputs that are not finite give the same NaN or infinity in every order.
        const bool no_slack = !std::isfinite(exact) || (m_rules.demand_exactness && bound.cannot_round(magnitude));
        const double slack = no_slack ? 0 : bound.worst_case(magnitude);
        const double low = round_to(m_rules.rounded_to, exact - slack);
        const double high = round_to(m_rules.rounded_to, exact + slack);
        const bool inside = std::isnan(exact) ? std::isnan(observed) : low <= observed && observed <= high;

        const bool finite = std::isfinite(observed) && std::isfinite(exact);
        const double error = observed - exact;
        const double half_step = spacing_at(m_rules.rounded_to, observed) / 2;
        if (finite) {
            ++tally.finite;
            tally.error_sum += error;
            tally.error_squares += error * error;
            tally.exact_squares += exact * exact;
            tally.bound_squares += slack * slack;
            const double excess = std::abs(error) - half_step;
            tally.largest_excess = std::max(tally.largest_excess, in_fp32_units(excess, magnitude));
            if (inside && excess > bound.plausible(sum, magnitude)) {
                ++tally.implausible;
                tally.inexact += bound.cannot_round(magnitude) ? 1 : 0;
            }
        }
        if (inside)
            return;
        if (!std::isfinite(observed) && std::isfinite(magnitude) && bound.may_overflow(magnitude)) {
            ++tally.overflowed;
            return;
        }
        ++tally.outside;
        const double severity = finite ? std::abs(error) / (slack + spacing_at(m_rules.rounded_to, exact)) : HUGE_VAL;
        if (!tally.worst || severity > tally.worst_severity) {
            tally.worst = {side, place.row, place.column, observed, exact, low, high, std::string(m_product.inputs)};
            tally.worst_severity = severity;
        }
    }

    const OutputPair& m_outputs;
    const DeclaredProduct& m_product;
    const PerSide<ErrorBound>& m_bounds;
    JudgementRules m_rules;
};

} // namespace

std::optional<double> SideJudgement::relative_error() const {
    return exact_squares > 0 ? std::optional(std::sqrt(error_squares / exact_squares)) : std::nullopt;
}

PerSide<ErrorBound> bounds_for(const DeclaredProduct& product, const OperandFacts& rhs) {
    const OperandFacts lhs = examine_operand(product.lhs);
    return {{product.first_arithmetic, product.lhs.columns, product.scale, lhs, rhs},
            {product.second_arithmetic, product.lhs.columns, product.scale, lhs, rhs}};
}

OracleJudgement judge_against_oracle(const OutputPair& outputs, const Mismatches& found, const DeclaredProduct& product,
                                     const PerSide<ErrorBound>& bounds, bool rhs_is_finite, JudgementRules rules) {
    const std::vector<std::size_t> rows = rows_to_judge(found, product);
    const std::size_t columns = product.rhs.columns;
    constexpr std::size_t values_at_a_time = std::size_t{1} << 21U;
    const std::size_t batch_rows = 1 + values_at_a_time / std::max({columns, product.lhs.columns, std::size_t{4096}});

    const OutputJudge judge(outputs, product, bounds, rules);
    OracleJudgement judgement{.rows = rows.size()};
    for (std::size_t first = 0; first < rows.size(); first += batch_rows) {
        const auto batch = std::span(rows).subspan(first, std::min(batch_rows, rows.size() - first));
        const OracleRows oracle = multiply_in_fp64(product.lhs, product.rhs, batch, rhs_is_finite);
        std::size_t index = 0;
        for (const std::size_t row : batch) {
            for (std::size_t column = 0; column < columns; ++column, ++index)
                judge.judge({row, column}, oracle.sums[index], oracle.magnitudes[index], judgement);
        }
    }
    return judgement;
}

} // namespace nightjar::runner
