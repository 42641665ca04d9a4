#pragma once

#include "models/analysis/detection/value_scale.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

// What the stages of the detector share. Costs and penalties are in units of -2 ln(likelihood).
namespace nightjar::detection {

/// Fewer nights at a level than this are spikes.
inline constexpr int lastingNights = 3;
/// Nothing precedes the first level of a series, so it may be the end of a long one.
inline constexpr int openingNights = 2;
/// A night further than this from its level, in standard deviations, does not help to estimate it.
inline constexpr double outlierSigmas = 3;
/// Closer levels overlap in their noise, which then carries the series from one to the other anyway.
inline constexpr double distinctSigmas = 4;
/// A regression, its fix and its return are two visits to each level.
inline constexpr int habitualVisits = 3;
/// A stay this long is a change that an engineer would want to see, however often it has happened.
inline constexpr int settledNights = 14;
/// A rise of 2% is 1.96% of the larger value; the rest allows for the error of the fitted levels.
inline constexpr double smallestStep = 0.019;
/// The least that is worth reporting before it has lasted, or although it does not last.
inline constexpr double smallestJump = 0.07;
/// A jump this large is news after any gap, and in any shape.
inline constexpr double alwaysLargeJump = 0.25;
/// A move of this share of another is one of its kind.
inline constexpr double aboutAsFar = 0.6;
/// Of the difference between two nights: 1.4826 / sqrt(2).
inline constexpr double sigmaPerMedianJump = 1.048;

/// The observations [begin, end) and the levels fitted to the first and the last of them.
struct Stretch {
    int begin = 0;
    int end = 0;
    double from = 0;
    double to = 0;
    bool stepsIn = false;
    bool provisional = false;

    int size() const { return end - begin; }
    bool slopes() const { return from != to; }
    double levelAt(int index) const {
        return slopes() && size() > 1 ? from + (to - from) * (index - begin) / (size() - 1) : from;
    }
};

/// A steep creep, by the lane's nights.
struct Climb {
    int firstNight = 0;
    int lastNight = 0;
    double from = 0;
    double to = 0;
    double noise = 0; ///< about its slope
    double pace = 0;  ///< a night's move
};

struct Noise {
    double measured = 0;        ///< standard deviation of a night, outliers apart
    double sigma = 0;           ///< the same, but no finer than the series can resolve
    double doubt = 1;           ///< widens sigma where few nights were there to measure it
    double autocorrelation = 0; ///< after weighing it against the rest of the lane
    double outlierCost = 0;     ///< the most that one night can cost; lower where outliers are common
    double swing = 0;           ///< the distance to a second level on which many nights lie; 0 without one

    /// The yardstick for one night.
    double ofNight() const { return sigma * doubt; }
    /// The yardstick for a run of nights, which hold less evidence when each resembles the one before.
    double ofRun() const { return ofNight() * std::sqrt((1 + autocorrelation) / (1 - autocorrelation)); }

    /// Squared near the level, as for normal noise; then linear, and at last flat, so that no spike buys a step.
    double cost(double sigmas) const {
        constexpr double linearOffset = outlierSigmas * (outlierSigmas - 1);
        const double uncapped = std::min(sigmas * sigmas, linearOffset + std::abs(sigmas));
        return std::min(uncapped, outlierCost);
    }
};

/// A series and its fit so far, which each stage refines.
struct DraftFit {
    int cell = 0;
    std::vector<int> nights;
    ValueScale scale;
    std::vector<double> levels; ///< the values, on that scale
    double resolution = 0;      ///< the least noise to assume
    Noise noise;
    double penalty = 0;            ///< of a change on an ordinary night
    double creepPenalty = 0;       ///< before the handicap of a short ramp
    std::vector<double> penalties; ///< of a step into each observation
    bool penaltiesChanged = true;  ///< in this round
    std::vector<Stretch> stretches;
    std::vector<Stretch> unplaced; ///< as they were fitted, before the lane moved their steps
    Noise fittedWith;
    std::vector<Climb> climbs; ///< of each, only the first and the last night are among the levels

    int size() const { return static_cast<int>(levels.size()); }
    std::span<const double> slice(int begin, int end) const { return std::span(levels).subspan(begin, end - begin); }
};

} // namespace nightjar::detection
