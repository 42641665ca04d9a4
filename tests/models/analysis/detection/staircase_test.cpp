#include "models/analysis/detection/stages.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace nightjar::detection {
namespace {

/// Steps and spikes of many sizes, and some nights on which a step is cheap. The noise is 1.
DraftFit eventfulDraft(unsigned seed) {
    std::mt19937 stream(seed);
    std::normal_distribution normal;
    const auto oneIn = [&](unsigned nights) { return stream() % nights == 0; };
    DraftFit draft;
    draft.noise = {.measured = 1, .sigma = 1, .outlierCost = 9.0 + seed % 6};
    for (double level = 0; draft.size() < 400;) {
        level += oneIn(40) ? normal(stream) * (oneIn(2) ? 2 : 15) : 0;
        draft.levels.push_back(level + normal(stream) * (oneIn(25) ? 12 : 1));
        draft.penalties.push_back(oneIn(10) ? 8.5 : 20);
    }
    return draft;
}

/// Of the cheapest staircase over these levels, with every level followed on every night.
double leastCost(const DraftFit& draft, const std::set<double>& levels, const std::function<bool(int)>& mayStepInto) {
    std::vector<double> costs(levels.size());
    for (int night = 0; night < draft.size(); ++night) {
        const double afterStep = mayStepInto(night) ? std::ranges::min(costs) + draft.penalties[night] : HUGE_VAL;
        for (auto cost = costs.begin(); const double level : levels) {
            *cost = std::min(*cost, afterStep) + draft.noise.cost(draft.levels[night] - level);
            ++cost;
        }
    }
    return std::ranges::min(costs);
}

} // namespace

TEST(Staircase, NoOtherChoiceOfStepsCostsLess) {
    for (unsigned seed = 0; seed < 30; ++seed) {
        const DraftFit draft = eventfulDraft(seed);
        std::set<double> grid;
        for (const double low = std::ranges::min(draft.levels); const double value : draft.levels) {
            const double below = std::floor((value - low) * 4);
            grid.insert({low + below / 4, low + (below + 1) / 4});
        }
        std::set<int> steps;
        for (const Stretch& stretch : fitStaircase(draft))
            steps.insert(stretch.begin);
        EXPECT_NEAR(leastCost(draft, grid, [&](int night) { return steps.contains(night); }),
                    leastCost(draft, grid, [](int) { return true; }), 1e-9)
            << "seed " << seed;
    }
}

} // namespace nightjar::detection
