#include "models/detection/newest_nights.h"

#include "models/analysis/statistics.h"
#include "models/detection/alternation.h"

namespace nightjar::detection {
namespace {

/// Normal noise goes this far on 1 night in 16,000.
constexpr double jumpSigmas = 4;
/// Anything smaller can wait until it is confirmed.
constexpr double smallestJump = 0.05;

/// Whether the series is known to go about this far in this direction, and to come back.
bool isHabit(const Track& track, int begin, double jump) {
    constexpr int memory = 40;
    constexpr double aboutAsFar = 0.6;
    constexpr double habitualShare = 0.1;
    int seen = 0;
    int excursions = 0;
    for (const Stretch& stretch : track.stretches) {
        for (int i = std::max(stretch.begin, begin - memory); i < std::min(stretch.end, begin); ++i) {
            ++seen;
            excursions += (track.levels[i] - stretch.levelAt(i)) / jump > aboutAsFar ? 1 : 0;
        }
    }
    return excursions >= std::max(2.0, habitualShare * seen);
}

} // namespace

void splitNewestJump(Track& track) {
    Stretch before = track.stretches.back();
    const double unit = track.noise.ofNight();
    const double side = track.levels.back() > before.to ? 1 : -1;
    int begin = track.size();
    while (begin > before.begin && side * (track.levels[begin - 1] - before.to) > outlierSigmas * unit)
        --begin;
    if (begin == track.size() || begin - before.begin < lastingNights)
        return;

    const std::span<const double> newest = track.slice(begin, track.size());
    const double level = median({newest.begin(), newest.end()});
    const Stretch after{begin, track.size(), level, level, true, std::ssize(newest) < lastingNights};
    before.to = before.levelAt(begin - 1);
    before.end = begin;
    const double jump = level - before.to;
    if (std::abs(jump) < jumpSigmas * unit || track.scale.relativeChange(before.to, level) < smallestJump ||
        isHabit(track, begin, jump) || (!after.provisional && merelyAlternates(track, before, after)))
        return;
    track.stretches.back() = before;
    track.stretches.push_back(after);
}

} // namespace nightjar::detection
