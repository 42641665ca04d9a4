#include "runner/kernel_checks/ffn/tally.h"

#include "runner/diff/diagnosis_json.h"

#include <fmt/format.h>

#include <algorithm>

namespace nightjar::runner::ffn {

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
