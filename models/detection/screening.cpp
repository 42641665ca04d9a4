#include "models/detection/screening.h"

#include "models/analysis/statistics.h"
#include "models/detection/alternation.h"
#include "models/detection/staircase.h"

namespace nightjar::detection {
namespace {

/// Whether enough nights speak for a stretch's level against another, even with the loudest of them left out.
bool standsApart(const Track& track, const Stretch& stretch, double otherLevel) {
    constexpr double evidenceWithoutLoudest = 0.55; // of the penalty; three equal nights keep two thirds
    const double unit = track.noise.ofRun();
    int supporters = 0;
    double evidence = 0;
    double loudest = 0;
    for (const double level : track.slice(stretch.begin, stretch.end)) {
        const double gain =
            track.noise.cost((level - otherLevel) / unit) - track.noise.cost((level - stretch.from) / unit);
        supporters += gain > 0 ? 1 : 0;
        evidence += gain;
        loudest = std::max(loudest, gain);
    }
    const double penalty = track.penalties[stretch.begin == 0 ? stretch.end : stretch.begin];
    return supporters >= (stretch.begin == 0 ? openingNights : lastingNights) &&
           evidence - loudest >= evidenceWithoutLoudest * penalty;
}

/// Whether the nights around a step are much noisier than the series as a whole, and the step is lost in that noise.
bool lostInLocalNoise(const Track& track, const Stretch& before, const Stretch& after) {
    constexpr int reach = 15;
    constexpr double sigmaPerMedianJump = 1.048; // 1.4826 / sqrt(2)
    constexpr double clearlyNoisier = 2;         // chance seldom moves a median of 30 jumps this far
    std::vector<double> jumps;
    for (int i = std::max(1, after.begin - reach); i < std::min(track.size(), after.begin + reach); ++i) {
        if (i != after.begin)
            jumps.push_back(std::abs(track.levels[i] - track.levels[i - 1]));
    }
    if (std::ssize(jumps) < reach)
        return false;
    const double excess = sigmaPerMedianJump * median(std::move(jumps)) / track.noise.ofNight();
    const double sigmas = (after.from - before.to) / (excess * track.noise.ofRun());
    const double evidence = sigmas * sigmas / (1.0 / before.size() + 1.0 / after.size());
    return excess > clearlyNoisier && evidence < 2 * track.penalties[after.begin];
}

/// Joins each stretch to the one before it for as long as the test says so.
template <typename Test>
void joinWhere(Track& track, const Test& belongTogether) {
    std::vector<Stretch> kept;
    for (Stretch stretch : track.stretches) {
        while (!kept.empty() && belongTogether(kept.back(), stretch)) {
            stretch = flatStretch(track, kept.back().begin, stretch.end);
            kept.pop_back();
        }
        kept.push_back(stretch);
    }
    track.stretches = std::move(kept);
}

/// A brief stretch joins the neighbour that it resembles more, so that a real step beside it keeps its night.
void absorbBriefStretches(Track& track) {
    std::vector<Stretch>& all = track.stretches;
    for (std::size_t k = 0; k < all.size() && all.size() > 1;) {
        const auto distance = [&](std::size_t other) { return std::abs(all[other].from - all[k].from); };
        const std::size_t nearer = k == 0 || (k + 1 < all.size() && distance(k + 1) < distance(k - 1)) ? k + 1 : k - 1;
        if (standsApart(track, all[k], all[nearer].from)) {
            ++k;
            continue;
        }
        k = std::min(k, nearer);
        all[k] = flatStretch(track, all[k].begin, all[k + 1].end);
        all.erase(all.begin() + static_cast<std::ptrdiff_t>(k) + 1);
    }
}

} // namespace

void screenStretches(Track& track) {
    absorbBriefStretches(track);
    joinWhere(track, [&](const Stretch& before, const Stretch& after) {
        return merelyAlternates(track, before, after) || lostInLocalNoise(track, before, after);
    });
}

} // namespace nightjar::detection
