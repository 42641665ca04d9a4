#include "models/detection/staircase.h"

#include "models/detection/noise.h"

namespace nightjar::detection {
namespace {

/// The levels that a stretch may take, in units of the noise: a grid, without the parts that no night is near.
std::vector<double> candidateLevels(const std::vector<double>& scaled) {
    constexpr double finestSpacing = 0.25;    // rounding a level to it costs at most 1/64 a night
    constexpr double mostGridPoints = 20'000; // bounds the work on a series that spans many orders of magnitude
    const auto [low, high] = std::ranges::minmax(scaled);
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

/// The best fit so far that ends on each level of the grid.
struct LevelFits {
    std::vector<double> costs;
    std::vector<double> begins; ///< of its last stretch; as wide as a cost, so that both are chosen in one vector
};

struct BestFit {
    double cost = 0;
    int lastBegin = 0;
};

// Most of the detector's time is spent here. AVX2 has no fused multiply-add, so both versions round alike.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
BestFit addNight(LevelFits& fits, std::span<const double> grid, Noise noise, double night, double value,
                 double afterStep) {
    double* const costs = fits.costs.data();
    double* const begins = fits.begins.data();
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
    const auto count = static_cast<int>(grid.size());
    double lowestBest = count - 1;
#pragma omp simd reduction(min : lowestBest)
    for (int k = 0; k < count; ++k) {
        const double index = k;
        const double level = costs[k] == best ? index : HUGE_VAL;
        lowestBest = level < lowestBest ? level : lowestBest;
    }
    return {best, static_cast<int>(begins[static_cast<int>(lowestBest)])};
}

} // namespace

Stretch flatStretch(const Track& track, int begin, int end) {
    const double level = robustLevel(track.slice(begin, end), track.noise.ofNight());
    return {begin, end, level, level};
}

// Optimal partitioning with the level as the state, so that the work is nights x levels and not nights squared.
std::vector<Stretch> fitStaircase(const Track& track) {
    const Noise noise = track.noise;
    std::vector<double> scaled = track.levels;
    for (const double unit = noise.ofRun(); double& value : scaled)
        value /= unit;
    const std::vector<double> grid = candidateLevels(scaled);

    LevelFits fits{std::vector<double>(grid.size()), std::vector<double>(grid.size())};
    std::vector<int> bestBegins(scaled.size());
    BestFit best;
    for (int i = 0; i < track.size(); ++i) {
        best = addNight(fits, grid, noise, i, scaled[i], best.cost + track.penalties[i]);
        bestBegins[i] = best.lastBegin;
    }
    std::vector<Stretch> stretches;
    for (int end = track.size(); end > 0; end = bestBegins[end - 1])
        stretches.push_back(flatStretch(track, bestBegins[end - 1], end));
    std::ranges::reverse(stretches);
    return stretches;
}

} // namespace nightjar::detection
