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

    std::vector<double> costs(grid.size()); // of the best fit so far that ends on each level
    std::vector<int> begins(grid.size());   // of the last stretch in that fit
    std::vector<int> bestBegins(scaled.size());
    double best = 0;
    for (int i = 0; i < track.size(); ++i) {
        const double afterStep = best + track.penalties[i];
        best = HUGE_VAL;
        std::size_t bestLevel = 0;
        for (std::size_t k = 0; k < grid.size(); ++k) {
            begins[k] = afterStep < costs[k] ? i : begins[k];
            costs[k] = std::min(costs[k], afterStep) + noise.cost(scaled[i] - grid[k]);
            bestLevel = costs[k] < best ? k : bestLevel;
            best = std::min(best, costs[k]);
        }
        bestBegins[i] = begins[bestLevel];
    }

    std::vector<Stretch> stretches;
    for (int end = track.size(); end > 0; end = bestBegins[end - 1])
        stretches.push_back(flatStretch(track, bestBegins[end - 1], end));
    std::ranges::reverse(stretches);
    return stretches;
}

} // namespace nightjar::detection
