#include "models/detection/newest_nights.h"

#include "models/analysis/statistics.h"
#include "models/detection/alternation.h"

#include <ranges>

namespace nightjar::detection {
namespace {

/// Normal noise goes this far on 1 night in 16,000.
constexpr double jumpSigmas = 4;
/// Anything smaller can wait until it is confirmed.
constexpr double smallestJump = 0.07;
/// A jump this large is news after any gap.
constexpr double alwaysLargeJump = 0.25;

/// Levels wander while nobody looks, like a random walk, so the jump that is worth an early warning grows with the
/// square root of the time that it had.
double leastJump(std::span<const Night> nights, const Track& track, int begin) {
    constexpr double ordinaryPause = 3; // a weekend, in usual intervals
    std::vector<double> intervals;
    for (int i = 1; i < track.size(); ++i)
        intervals.push_back(nights[track.nights[i]].day - nights[track.nights[i - 1]].day);
    const double longest = *std::max_element(intervals.begin() + begin - 1, intervals.end());
    const double ordinary = ordinaryPause * std::max(median(std::move(intervals)), 1.0);
    return std::min(smallestJump * std::sqrt(std::max(longest / ordinary, 1.0)), alwaysLargeJump);
}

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

/// Where the nights of a jump have arrived. It may have come in stages, which are no part of its level.
double levelReached(std::span<const double> newest, double unit) {
    const auto differs = [&](double level) { return std::abs(level - newest.back()) > jumpSigmas * unit; };
    const auto backwards = std::views::reverse(newest);
    const auto agreeing = std::ranges::find_if(backwards, differs) - backwards.begin();
    // A step that is no longer provisional must not take its size from one night.
    if (agreeing > 1 || std::ssize(newest) < lastingNights)
        newest = newest.last(agreeing);
    return median({newest.begin(), newest.end()});
}

} // namespace

void splitNewestJump(std::span<const Night> nights, Track& track) {
    Stretch before = track.stretches.back();
    const double unit = track.noise.ofNight();
    const double side = track.levels.back() > before.to ? 1 : -1;
    int begin = track.size();
    while (begin > before.begin && side * (track.levels[begin - 1] - before.to) > outlierSigmas * unit)
        --begin;
    if (begin == track.size() || begin - before.begin < lastingNights)
        return;

    const std::span<const double> newest = track.slice(begin, track.size());
    const double level = levelReached(newest, unit);
    const Stretch after{begin, track.size(), level, level, true, std::ssize(newest) < lastingNights};
    before.to = before.levelAt(begin - 1);
    before.end = begin;
    const double jump = level - before.to;
    if (std::abs(jump) < jumpSigmas * unit ||
        track.scale.relativeChange(before.to, level) < leastJump(nights, track, begin) || isHabit(track, begin, jump) ||
        (!after.provisional && merelyAlternates(track, before, after)))
        return;
    track.stretches.back() = before;
    track.stretches.push_back(after);
}

} // namespace nightjar::detection
