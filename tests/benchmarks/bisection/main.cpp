// Prints how often the search is right, and what it costs: bisection_benchmark [SEARCHES [FIRST_SEED [SCENARIO]]]
#include "tests/benchmarks/bisection/simulation.h"

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
    using namespace nightjar::search;
    const int searches = argc > 1 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 1000;
    const auto firstSeed = argc > 2 ? static_cast<unsigned>(std::strtoul(argv[2], nullptr, 10)) : 1U;
    const std::vector<Scenario> scenarios{
        {.name = "A 5% step"},
        {.name = "No step", .steps = 0},
        {.name = "A 20% step", .step = 0.2},
        {.name = "A 2% step", .step = 0.02},
        {.name = "Two 5% steps", .steps = 2},
        {.name = "Heavy tails", .hasHeavyTails = true},
        {.name = "Heavy tails, no step", .steps = 0, .hasHeavyTails = true},
        {.name = "Spikes in 5% of runs", .spikes = 0.05},
        {.name = "Spikes, no step", .steps = 0, .spikes = 0.05},
        {.name = "Slower by 0.3% a run", .warming = 0.003},
        {.name = "Slower each run, no step", .steps = 0, .warming = 0.003},
        {.name = "Wandering by 1% a run", .wander = 0.01},
        {.name = "Wandering, no step", .steps = 0, .wander = 0.01},
        {.name = "10% spread over all commits", .steps = 0, .slope = 0.1},
        {.name = "A failure", .badFailures = 1},
        {.name = "A failure in 30% of runs", .badFailures = 0.3},
        {.name = "30% of all runs fail, no step", .steps = 0, .badFailures = 0.3, .goodFailures = 0.3}};
    std::puts("| Scenario | Right | Names an innocent commit | Does not reproduce | Runs | Builds |");
    std::puts("|---|---|---|---|---|---|");
    for (const Scenario& scenario : scenarios) {
        if (argc > 3 && !scenario.name.starts_with(argv[3]))
            continue;
        const Score score = simulate(scenario, searches, firstSeed);
        const auto mean = [&](int sum) { return static_cast<double>(sum) / score.searches; };
        std::printf("| %s | %.1f%% | %.1f%% | %.1f%% | %.0f | %.0f |\n", scenario.name.c_str(), 100 * mean(score.right),
                    100 * mean(score.wrong), 100 * mean(score.noDifference), mean(score.runs), mean(score.builds));
    }
}
