#pragma once

#include "models/analysis/detection/change_detection.h"

#include <cstdint>
#include <vector>

// Seeded lanes with known changes. The tests share them with the benchmark.
namespace nightjar::synthetic {

enum class NoiseKind { Normal, HeavyTails, WideHeavyTails, Spikes, Autocorrelated, TwoLevels };
enum class ChangeKind { None, ScatteredStep, SharedStep, Creep, SecondLevel };

/// Planted steps keep this many nights from both ends.
inline constexpr int stepMargin = 15;
/// The night of every shared step.
inline constexpr int sharedNight = 55;

struct Recipe {
    NoiseKind noise = NoiseKind::Normal;
    ChangeKind change = ChangeKind::None;
    double size = 0;         ///< of the change, as a fraction; it rises in even cells and falls in odd ones
    int creepNights = 0;     ///< a creep starts at random, wherever it fits
    int stairs = 0;          ///< a creep comes in this many equal steps; 0 for a smooth one
    int changedEvery = 1;    ///< one cell in this many has the change, and the others are quiet
    int stackEvery = 0;      ///< nights between stack changes, one of them on the shared night; 0 for none
    int metricsPerCell = 1;  ///< they share their change, and half of their variance
    double spikeRate = 0.05; ///< of spikes 10% to 50% high
    double share = 0.5;      ///< of the nights on a second level, be it noise or the change
    double slowNight = 0;    ///< how much slower one night is in every cell
    double hostNoise = 0;    ///< standard deviation of a further noise that all cells share
    double sigma = 0.02;
    int nights = 90;
    int series = 300;
};

struct Lane {
    std::vector<detection::Night> nights;
    std::vector<detection::Observations> series;
    std::vector<int> changeNights; ///< of each series; -1 in a quiet one
};

Lane makeLane(const Recipe& recipe, std::uint64_t seed);

} // namespace nightjar::synthetic
