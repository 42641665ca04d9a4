#include "runner/kernel_checks/ffn/reference.h"

#include "runner/diff/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace nightjar::runner::ffn {
namespace {

using Line = std::vector<double>;

double dot(std::span<const Bf16> a, const Line& b) {
    return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(),
                                 [](Bf16 left, double right) { return double{widen(left)} * right; });
}

void add_multiple(Line& sum, double factor, std::span<const Bf16> line) {
    for (std::size_t i = 0; i < sum.size(); ++i)
        sum[i] += factor * double{widen(line[i])};
}

Line widened(std::span<const Bf16> values) {
    Line line(values.size());
    add_multiple(line, 1, values);
    return line;
}

/// One token in one intermediate unit.
struct Unit {
    double activated;
    double d_gate;
    double d_up;

    static Unit of(double gate, double up, double d_activated) {
        const double sigmoid = 1 / (1 + std::exp(-gate));
        const double silu = gate * sigmoid;
        return {silu * up, d_activated * up * (sigmoid + silu * (1 - sigmoid)), d_activated * silu};
    }
};

/// y and dx.
std::array<Line, 2> token_lines(const Inputs<HostMatrix>& in, int token) {
    const int hidden = in.x.columns;
    const int units = in.gate_weights.rows;
    const Line x = widened(in.x.row(token));
    Line d_activated(units);
    for (int i = 0; i < hidden; ++i)
        add_multiple(d_activated, widen(in.dy.row(token)[i]), in.down_weights.row(i));

    Line activated(units);
    Line dx(hidden);
    for (int j = 0; j < units; ++j) {
        const Unit unit = Unit::of(dot(in.gate_weights.row(j), x), dot(in.up_weights.row(j), x), d_activated[j]);
        activated[j] = unit.activated;
        add_multiple(dx, unit.d_gate, in.gate_weights.row(j));
        add_multiple(dx, unit.d_up, in.up_weights.row(j));
    }
    Line y(hidden);
    for (int i = 0; i < hidden; ++i)
        y[i] = dot(in.down_weights.row(i), activated);
    return {y, dx};
}

/// Row `j` of dWg and dWu, and column `j` of dWd.
std::array<Line, 3> unit_lines(const Inputs<HostMatrix>& in, int j) {
    const int hidden = in.x.columns;
    const Line gate_weights = widened(in.gate_weights.row(j));
    const Line up_weights = widened(in.up_weights.row(j));
    Line down_weights(hidden);
    for (int i = 0; i < hidden; ++i)
        down_weights[i] = widen(in.down_weights.row(i)[j]);

    std::array gradients{Line(hidden), Line(hidden), Line(hidden)};
    for (int token = 0; token < in.x.rows; ++token) {
        const auto x = in.x.row(token);
        const auto dy = in.dy.row(token);
        const Unit unit = Unit::of(dot(x, gate_weights), dot(x, up_weights), dot(dy, down_weights));
        add_multiple(gradients[0], unit.d_gate, x);
        add_multiple(gradients[1], unit.d_up, x);
        add_multiple(gradients[2], unit.activated, dy);
    }
    return gradients;
}

} // namespace

SquareSums ExactLines::compare(const HostMatrix& values, MatrixBlock block) const {
    const Extent across = are_columns ? block.columns : block.rows;
    const MatrixView view = are_columns ? values.view().transposed() : values.view();
    SquareSums sums;
    for (const auto& [index, line] : lines) {
        if (index < across.first || index >= across.first + across.count)
            continue;
        for (std::size_t i = 0; i < line.size(); ++i) {
            const double error = double{view.at(index - across.first, i)} - line[i];
            sums.error += error * error;
            sums.exact += line[i] * line[i];
        }
    }
    return sums;
}

Results<ExactLines> exact_results(const Inputs<HostMatrix>& inputs, Sample sample) {
    Results<ExactLines> results;
    const auto add_lines = [&](std::size_t first_result, int count, int total, auto lines_at) {
        for (int i = 0; i < count; ++i) {
            const int index = i * total / count;
            for (std::size_t result = first_result; Line& line : lines_at(inputs, index))
                results.at(result++).lines.emplace_back(index, std::move(line));
        }
    };
    add_lines(0, sample.tokens, inputs.x.rows, token_lines);
    add_lines(2, sample.units, inputs.gate_weights.rows, unit_lines);
    results.back().are_columns = true;
    return results;
}

double Comparison::relative_error() const {
    double worst = 0;
    for (const Tally& tally : tallies) {
        const double error = tally.squares.relative_error();
        if (std::isnan(error) || error > worst)
            worst = error;
    }
    return worst;
}

std::string Comparison::differences() const {
    std::vector<std::string> shares;
    for (std::size_t i = 0; i < tallies.size(); ++i) {
        if (const Tally& tally = tallies[i]; tally.unequal > 0) {
            const double percent = 100 * static_cast<double>(tally.unequal) / static_cast<double>(tally.total);
            shares.push_back(fmt::format("{:.3g}% of {}", percent, result_names[i]));
        }
    }
    return fmt::format("{}", fmt::join(shares, ", "));
}

Comparison compare_on_all_ranks(World& world, const Shard& shard, const Results<HostMatrix>& own,
                                const Results<HostMatrix>& one_rank, const Results<ExactLines>& exact) {
    Comparison mine;
    const Results<MatrixBlock> blocks = result_blocks(shard);
    for (std::size_t i = 0; i < own.size(); ++i) {
        const MatrixView expected = one_rank[i].view(blocks[i]);
        mine.tallies[i] = {count_unequal_bits(expected, own[i].view()), expected.size(),
                           exact[i].compare(own[i], blocks[i])};
        if (mine.tallies[i].unequal > 0 && mine.equal()) {
            const std::string name = fmt::format("rank {}'s share of {}", shard.rank, result_names[i]);
            mine.diagnosis_json = diagnosis_text(diagnose({{"the one-rank result", expected}, {name, own[i].view()}}));
        }
    }

    // The ranks run one program, so the tallies travel as their bytes.
    std::string message(sizeof mine.tallies, '\0');
    std::memcpy(message.data(), mine.tallies.data(), message.size());
    Comparison all;
    for (const std::string& received : world.exchange(message + mine.diagnosis_json)) {
        Results<Tally> tallies;
        std::memcpy(tallies.data(), received.data(), sizeof tallies);
        for (std::size_t i = 0; i < tallies.size(); ++i) {
            all.tallies[i].unequal += tallies[i].unequal;
            all.tallies[i].total += tallies[i].total;
            all.tallies[i].squares.error += tallies[i].squares.error;
            all.tallies[i].squares.exact += tallies[i].squares.exact;
        }
        if (all.equal())
            all.diagnosis_json = received.substr(sizeof tallies);
    }
    return all;
}

} // namespace nightjar::runner::ffn
