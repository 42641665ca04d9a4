#include "tests/benchmarks/detection/scenarios.h"

namespace nightjar::synthetic {

std::vector<Scenario> scenarios() {
    using enum NoiseKind;
    using enum ChangeKind;
    constexpr double usual = 0.02;
    constexpr double correlated = 0.10;
    constexpr int once = 1000; // nights between stack changes: more than a lane has
    return {
        {"normal noise", {}},
        {"heavy tails (t3, deviation 2%)", {.noise = HeavyTails}},
        {"heavy tails (t3, scale 2%)", {.noise = WideHeavyTails}},
        {"spikes on 2% of nights", {.noise = Spikes, .spikeRate = 0.02}},
        {"spikes on 5% of nights", {.noise = Spikes}},
        {"autocorrelation 0.5", {.noise = Autocorrelated}, correlated},
        {"two alternating levels", {.noise = TwoLevels}},
        {"a second level on 20% of nights", {.noise = TwoLevels, .share = 0.2}},
        {"normal noise, 1 stack change", {.stackEvery = once}},
        {"normal noise, 9 stack changes", {.stackEvery = 10}},
        {"heavy tails, 9 stack changes", {.noise = WideHeavyTails, .stackEvery = 10}},
        {"spikes, 9 stack changes", {.noise = Spikes, .stackEvery = 10}},
        {"autocorrelation, 9 stack changes", {.noise = Autocorrelated, .stackEvery = 10}, correlated},
        {"one night 6% slow in all cells", {.slowNight = 0.06}},
        {"one night 30% slow in all cells", {.slowNight = 0.3}},
        {"half the variance shared by all cells", {.hostNoise = 0.014, .sigma = 0.014}},
        {"5% step", {.change = ScatteredStep, .size = 0.05}, usual, 0.95},
        {"5% step, 9 stack changes elsewhere", {.change = ScatteredStep, .size = 0.05, .stackEvery = 10}, usual, 0.95},
        {"5% step, one night for all", {.change = SharedStep, .size = 0.05}, usual, 0.95},
        {"5% step among spikes", {.noise = Spikes, .change = ScatteredStep, .size = 0.05}, usual, 0.90},
        {"5% step, two alternating levels", {.noise = TwoLevels, .change = ScatteredStep, .size = 0.05}, usual, 0.8},
        {"3% step", {.change = ScatteredStep, .size = 0.03}, usual, 0.78},
        {"3% step, 9 stack changes elsewhere", {.change = ScatteredStep, .size = 0.03, .stackEvery = 10}, usual, 0.78},
        {"3% step, 3 metrics a cell", {.change = ScatteredStep, .size = 0.03, .metricsPerCell = 3}, usual, 0.78},
        {"3% step, one night for all", {.change = SharedStep, .size = 0.03}, usual, 0.78},
        {"3% step, one night, half the cells", {.change = SharedStep, .size = 0.03, .changedEvery = 2}, usual, 0.78},
        {"3% step at a stack change", {.change = SharedStep, .size = 0.03, .stackEvery = once}, usual, 0.90},
        {"3% step at 1 of 9 stack changes, 1 cell in 10",
         {.change = SharedStep, .size = 0.03, .changedEvery = 10, .stackEvery = 10},
         usual,
         0.90},
        // Correlated nights hold a third of the evidence, so these two floors only guard against getting worse.
        {"5% step, autocorrelation 0.5",
         {.noise = Autocorrelated, .change = ScatteredStep, .size = 0.05},
         correlated,
         0.8},
        {"3% step, autocorrelation 0.5",
         {.noise = Autocorrelated, .change = ScatteredStep, .size = 0.03},
         correlated,
         0.35},
        // At this noise a 5% creep often fits a step as well, so these two floors only guard against getting worse.
        {"5% creep over 90 nights", {.change = Creep, .size = 0.05, .creepNights = 90}, usual, 0.6},
        {"5% creep over 30 nights", {.change = Creep, .size = 0.05, .creepNights = 30}, usual, 0.3},
        {"10% creep over 30 nights", {.change = Creep, .size = 0.1, .creepNights = 30}, usual, 0.9},
        {"10% creep over 60 nights", {.change = Creep, .size = 0.1, .creepNights = 60}, usual, 0.9},
        {"20% creep over 30 nights", {.change = Creep, .size = 0.2, .creepNights = 30}, usual, 0.9},
        {"20% creep over 90 nights", {.change = Creep, .size = 0.2, .creepNights = 90}, usual, 0.9},
        {"five steps of 1.5%, noise 0.2%",
         {.change = Creep, .size = 0.075, .creepNights = 50, .stairs = 5, .sigma = 0.002},
         usual,
         0.99},
        {"turns bimodal, 50% of nights", {.change = SecondLevel, .size = 0.3}, usual, 0.95},
        {"turns bimodal, 25% of nights", {.change = SecondLevel, .size = 0.3, .share = 0.25}, usual, 0.8},
    };
}

} // namespace nightjar::synthetic
