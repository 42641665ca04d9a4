#include "models/analysis/detection/stages.h"

namespace nightjar::detection {
namespace {

/// The levels that a stretch may take, in units of the noise: a grid, without the parts that no night is near.
std::vector<double> candidateLevels(const std::vector<double>& scaled) {
    constexpr double finestSpacing = 0.25;    // rounding a level to it costs at most 1/64 a night
    constexpr double mostGridPoints = 20'000; // bounds the work on a series that spans many orders of magnitude
    // Apart, because minmax() compares neighbours, and so mispredicts every other branch on noise.
    const double low = std::ranges::min(scaled);
    const double high = std::ranges::max(scaled);
    const double spacing = std::max(finestSpacing, (high - low) / mostGridPoints);
    std::vector<char> wanted(static_cast<std::size_t>((high - low) / spacing) + 2);
    for (const double value : scaled) {
        const auto below = static_cast<std::size_t>((value - low) / spacing);
        wanted[below] = wanted[below + 1] = 1;
    }
    std::vector<double> grid;
    for (std::size_t k = 0; k < wanted.size(); ++k) {
        if (wanted[k] != 0)
            grid.push_back(low + spacing * static_cast<double>(k));
    }
    return grid;
}

// Returns the least cost. Most of the detector's time is spent here. AVX2 has no fused multiply-add, so both versions
// round alike.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
double addNightTo(std::span<const double> grid, double* costs, double* begins, Noise noise, double night, double value,
                  double afterStep) {
    double best = HUGE_VAL;
#pragma omp simd reduction(min : best)
    for (std::size_t k = 0; k < grid.size(); ++k) {
        const double stayed = costs[k];
        const double began = begins[k];
        const double cost = (afterStep < stayed ? afterStep : stayed) + noise.cost(value - grid[k]);
        begins[k] = afterStep < stayed ? night : began;
        costs[k] = cost;
        best = cost < best ? cost : best;
    }
    return best;
}

/// The best fit so far that ends on each level of the grid. One that trails the best of all by more than a step costs
/// is replaced by such a step on the next night, so following only a window of levels changes no result.
class LevelFits {
public:
    LevelFits(std::vector<double> grid, Noise noise)
        : m_grid(std::move(grid)),
          m_costs(m_grid.size()),
          m_begins(m_grid.size()),
          m_noise(noise),
          m_end(m_grid.size()) {}

    /// Returns where the last stretch of the best fit begins.
    int addNight(int night, double value, double penalty, double nextPenalty) {
        const double afterStep = m_leastCost + penalty;
        widen(value, afterStep, m_leastCost + m_noise.cost(value - m_grid[m_bestLevel]) + nextPenalty);
        m_leastCost = addNightTo(std::span(m_grid).subspan(m_first, m_end - m_first), &m_costs[m_first],
                                 &m_begins[m_first], m_noise, night, value, afterStep);
        if (m_costs[m_bestLevel] != m_leastCost) {
            for (m_bestLevel = m_first; m_bestLevel + 1 < m_end && m_costs[m_bestLevel] != m_leastCost;)
                ++m_bestLevel;
        }
        // A window that changed every night would cost more in mispredicted branches than it saves.
        if (constexpr int nightsPerWindow = 32; night % nightsPerWindow == 0)
            narrow(m_leastCost + nextPenalty);
        return static_cast<int>(m_begins[m_bestLevel]);
    }

private:
    static constexpr std::size_t block = 8; ///< levels; the window is made of whole vectors

    void widen(double value, double afterStep, double hopeless) {
        const auto isWorthAStep = [&](double level) { return afterStep + m_noise.cost(value - level) <= hopeless; };
        while (m_first > 0 && (m_grid[m_first - 1] > value || isWorthAStep(m_grid[m_first - 1]))) {
            m_first -= block;
            std::ranges::fill(blockAt(m_first), HUGE_VAL);
        }
        while (m_end < m_grid.size() && (m_grid[m_end] < value || isWorthAStep(m_grid[m_end]))) {
            std::ranges::fill(blockAt(m_end), HUGE_VAL);
            m_end += blockAt(m_end).size();
        }
    }

    void narrow(double hopeless) {
        const auto lastBlock = [this] { return (m_end - 1) / block * block; };
        while (std::ranges::min(blockAt(m_first)) > hopeless)
            m_first += block;
        while (std::ranges::min(blockAt(lastBlock())) > hopeless)
            m_end = lastBlock();
    }

    std::span<double> blockAt(std::size_t level) {
        return std::span(m_costs).subspan(level, std::min(block, m_costs.size() - level));
    }

    std::vector<double> m_grid;
    std::vector<double> m_costs;
    std::vector<double>
        m_begins; ///< of each fit's last stretch; as wide as a cost, so that both are chosen in one vector
    Noise m_noise;
    std::size_t m_first = 0;
    std::size_t m_end;
    std::size_t m_bestLevel = 0;
    double m_leastCost = 0;
};

} // namespace

Stretch flatStretch(const DraftFit& draft, int begin, int end) {
    const double level = robustLevel(draft.slice(begin, end), draft.noise.ofNight());
    return {begin, end, level, level};
}

// Optimal partitioning with the level as the state, so that the work is nights x levels and not nights squared.
std::vector<Stretch> fitStaircase(const DraftFit& draft) {
    const Noise noise = draft.noise;
    std::vector<double> scaled = draft.levels;
    for (const double unit = noise.ofRun(); double& value : scaled)
        value /= unit;

    LevelFits fits(candidateLevels(scaled), noise);
    std::vector<int> bestBegins(scaled.size());
    for (int i = 0; i < draft.size(); ++i)
        bestBegins[i] =
            fits.addNight(i, scaled[i], draft.penalties[i], i + 1 < draft.size() ? draft.penalties[i + 1] : 0);
    std::vector<Stretch> stretches;
    for (int end = draft.size(); end > 0; end = bestBegins[end - 1])
        stretches.push_back(flatStretch(draft, bestBegins[end - 1], end));
    std::ranges::reverse(stretches);
    return stretches;
}

} // namespace nightjar::detection
