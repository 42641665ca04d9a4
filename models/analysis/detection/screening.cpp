#include "models/analysis/detection/stages.h"
#include "models/core/statistics.h"

#include <ranges>

namespace nightjar::detection {
namespace {

/// Whether enough nights speak for a stretch's level against another, even with the loudest of them left out.
bool standsApart(const DraftFit& draft, const Stretch& stretch, double otherLevel) {
    constexpr double evidenceWithoutLoudest = 0.55; // of the penalty; three equal nights keep two thirds
    const double unit = draft.noise.ofRun();
    int supporters = 0;
    double evidence = 0;
    double loudest = 0;
    for (const double level : draft.slice(stretch.begin, stretch.end)) {
        const double gain =
            draft.noise.cost((level - otherLevel) / unit) - draft.noise.cost((level - stretch.from) / unit);
        supporters += gain > 0 ? 1 : 0;
        evidence += gain;
        loudest = std::max(loudest, gain);
    }
    const double penalty = draft.penalties[stretch.begin == 0 ? stretch.end : stretch.begin];
    return supporters >= (stretch.begin == 0 ? openingNights : lastingNights) &&
           evidence - loudest >= evidenceWithoutLoudest * penalty;
}

/// Whether a brief stretch is a run of the kind of nights that the series has anyway. Real noise has heavier tails than
/// the fit assumes, and its odd nights come in runs.
bool isRunOfOddNights(const DraftFit& draft, const Stretch& stretch, double otherLevel) {
    constexpr int reach = 60;
    constexpr int fewestOdd = 3;
    constexpr double oddSigmas = 2; // closer nights are the normal noise that the fit has allowed for
    if (stretch.size() >= settledNights)
        return false;
    const std::span<const double> own = draft.slice(stretch.begin, stretch.end);
    const double distance = median({own.begin(), own.end()}) - otherLevel;
    const double far = std::max(aboutAsFar * std::abs(distance), oddSigmas * draft.noise.ofNight());
    int seen = 0;
    int odd = 0;
    int runs = 0;
    bool wasOdd = false;
    const auto first = std::ranges::upper_bound(draft.stretches, stretch.begin - reach, {}, &Stretch::end);
    for (auto other = first; other != draft.stretches.end() && other->begin < stretch.end + reach; ++other) {
        const int end = other->begin == stretch.begin ? 0 : std::min(other->end, stretch.end + reach);
        for (int i = std::max(other->begin, stretch.begin - reach); i < end; ++i) {
            ++seen;
            const bool isOdd = std::abs(draft.levels[i] - other->from) > far;
            odd += isOdd ? 1 : 0;
            runs += isOdd && !wasOdd ? 1 : 0;
            wasOdd = isOdd;
        }
    }
    // One run is no habit, and may be the stages of the step itself.
    if (odd < fewestOdd || runs == 1)
        return false;
    const auto away = std::ranges::count_if(own, [&](double level) { return 2 * (level - otherLevel) / distance > 1; });
    // A night of a run counts for less than one on its own. But the newest run may be a step, which must not wait.
    const double weight = stretch.end == draft.size() ? 1 : 0.6;
    const double evidence = 2 * weight * static_cast<double>(away) * std::log(static_cast<double>(seen) / odd);
    const auto penaltyAt = [&](int edge) { return edge > 0 && edge < draft.size() ? draft.penalties[edge] : 0; };
    return evidence < penaltyAt(stretch.begin) + penaltyAt(stretch.end);
}

/// Whether the nights around a step are much noisier than the series as a whole, and the step is lost in that noise.
bool lostInLocalNoise(const DraftFit& draft, const Stretch& before, const Stretch& after) {
    constexpr int reach = 15;
    constexpr double clearlyNoisier = 2; // chance seldom moves a median of 30 jumps this far
    std::vector<double> jumps;
    for (int i = std::max(1, after.begin - reach); i < std::min(draft.size(), after.begin + reach); ++i) {
        if (i != after.begin)
            jumps.push_back(std::abs(draft.levels[i] - draft.levels[i - 1]));
    }
    if (std::ssize(jumps) < reach)
        return false;
    const double excess = sigmaPerMedianJump * median(std::move(jumps)) / draft.noise.ofNight();
    const double sigmas = (after.from - before.to) / (excess * draft.noise.ofRun());
    const double evidence = sigmas * sigmas / (1.0 / before.size() + 1.0 / after.size());
    return excess > clearlyNoisier && evidence < 2 * draft.penalties[after.begin];
}

/// Joins each stretch to the one before it for as long as the test says so.
template <typename Test>
void joinWhere(DraftFit& draft, const Test& belongTogether) {
    std::vector<Stretch> kept;
    for (Stretch stretch : draft.stretches) {
        while (!kept.empty() && belongTogether(kept.back(), stretch)) {
            stretch = flatStretch(draft, kept.back().begin, stretch.end);
            kept.pop_back();
        }
        kept.push_back(stretch);
    }
    draft.stretches = std::move(kept);
}

/// A brief stretch joins the neighbour that it resembles more, so that a real step beside it keeps its night.
void absorbBriefStretches(DraftFit& draft) {
    std::vector<Stretch>& all = draft.stretches;
    for (std::size_t k = 0; k < all.size() && all.size() > 1;) {
        const auto distance = [&](std::size_t other) { return std::abs(all[other].from - all[k].from); };
        const std::size_t nearer = k == 0 || (k + 1 < all.size() && distance(k + 1) < distance(k - 1)) ? k + 1 : k - 1;
        // A stage on the way from one level to another is no excursion.
        const bool isStage =
            k > 0 && k + 1 < all.size() && (all[k].from - all[k - 1].from) * (all[k + 1].from - all[k].from) > 0;
        if (standsApart(draft, all[k], all[nearer].from) &&
            (isStage || !isRunOfOddNights(draft, all[k], all[nearer].from))) {
            ++k;
            continue;
        }
        k = std::min(k, nearer);
        all[k] = flatStretch(draft, all[k].begin, all[k + 1].end);
        all.erase(all.begin() + static_cast<std::ptrdiff_t>(k) + 1);
    }
}

/// Normal noise goes this far on 1 night in 16,000.
constexpr double jumpSigmas = 4;

/// Levels wander while nobody looks, like a random walk, so the jump that is worth an early warning grows with the
/// square root of the time that it had.
double leastJump(std::span<const Night> nights, const DraftFit& draft, int begin) {
    constexpr double ordinaryPause = 3; // a weekend, in usual intervals
    std::vector<double> intervals;
    for (int i = 1; i < draft.size(); ++i)
        intervals.push_back(nights[draft.nights[i]].day - nights[draft.nights[i - 1]].day);
    const double longest = *std::max_element(intervals.begin() + begin - 1, intervals.end());
    const double ordinary = ordinaryPause * std::max(median(std::move(intervals)), 1.0);
    return std::min(smallestJump * std::sqrt(std::max(longest / ordinary, 1.0)), alwaysLargeJump);
}

/// Whether the series is known to go about this far in this direction, and to come back.
bool isHabit(const DraftFit& draft, int begin, double jump) {
    constexpr int memory = 40;
    constexpr double habitualShare = 0.1;
    int seen = 0;
    int excursions = 0;
    for (const Stretch& stretch : draft.stretches) {
        for (int i = std::max(stretch.begin, begin - memory); i < std::min(stretch.end, begin); ++i) {
            ++seen;
            excursions += (draft.levels[i] - stretch.levelAt(i)) / jump > aboutAsFar ? 1 : 0;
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

void screenStretches(DraftFit& draft) {
    absorbBriefStretches(draft);
    joinWhere(draft, [&](const Stretch& before, const Stretch& after) {
        return merelyAlternates(draft, before, after) || lostInLocalNoise(draft, before, after);
    });
}

void splitNewestJump(std::span<const Night> nights, DraftFit& draft) {
    Stretch before = draft.stretches.back();
    const double unit = draft.noise.ofNight();
    const double side = draft.levels.back() > before.to ? 1 : -1;
    int begin = draft.size();
    while (begin > before.begin && side * (draft.levels[begin - 1] - before.to) > outlierSigmas * unit)
        --begin;
    if (begin == draft.size() || begin - before.begin < lastingNights)
        return;

    const std::span<const double> newest = draft.slice(begin, draft.size());
    const double level = levelReached(newest, unit);
    const Stretch after{begin, draft.size(), level, level, true, std::ssize(newest) < lastingNights};
    before.to = before.levelAt(begin - 1);
    before.end = begin;
    const double jump = level - before.to;
    if (std::abs(jump) < jumpSigmas * unit ||
        draft.scale.relativeChange(before.to, level) < leastJump(nights, draft, begin) || isHabit(draft, begin, jump) ||
        (!after.provisional && merelyAlternates(draft, before, after)))
        return;
    draft.stretches.back() = before;
    draft.stretches.push_back(after);
}

} // namespace nightjar::detection
