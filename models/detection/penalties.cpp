#include "models/detection/penalties.h"

#include "models/detection/shapes.h"
#include "models/domain/parallel.h"

#include <numeric>
#include <set>

namespace nightjar::detection {
namespace {

/// Chance beats this on one given night in about 1 series of 300. Each further night that is tried adds to it.
constexpr double singleNightPenalty = 8.5;
/// Nights of a series are not independent chances, since neighbouring steps fit almost alike. This many make one.
constexpr double nightsPerChance = 6;
/// Fewer cells than this are no evidence for the others.
constexpr double leastWitnesses = 3;

double penaltyAmong(double chances) {
    return singleNightPenalty + 2 * std::log(std::max(chances, 1.0));
}

std::vector<bool> suspectNights(std::span<const Night> nights, std::span<const Track> tracks) {
    constexpr double leastShareOfCells = 0.2; // far more than the false steps that one slow night could line up
    std::set<int> cells;
    std::vector<std::set<int>> witnesses(nights.size());
    for (const Track& track : tracks) {
        cells.insert(track.cell);
        for (const Stretch& stretch : track.stretches) {
            if (stretch.stepsIn)
                witnesses[track.nights[stretch.begin]].insert(track.cell);
        }
    }
    const double needed = std::max(leastWitnesses, leastShareOfCells * static_cast<double>(cells.size()));
    std::vector<bool> suspect(nights.size());
    for (std::size_t night = 0; night < nights.size(); ++night)
        suspect[night] = nights[night].stackChanged || static_cast<double>(witnesses[night].size()) >= needed;
    return suspect;
}

/// A faint creep fits a step about as well. The odds between the two in the rest of the lane then decide, or else one
/// drifting host would be reported as steps on a dozen different nights.
double creepDiscount(std::span<const Track> tracks, const std::vector<bool>& suspect) {
    constexpr double largestDiscount = 3; // any more, and true steps among creeps are called creeps too
    std::set<int> creeping;
    std::set<int> stepping;
    for (const Track& track : tracks) {
        for (const Stretch& stretch : track.stretches) {
            if (creeps(track, stretch))
                creeping.insert(track.cell);
            if (stretch.stepsIn && !suspect[track.nights[stretch.begin]])
                stepping.insert(track.cell);
        }
    }
    const auto witnesses = static_cast<double>(creeping.size());
    if (witnesses < leastWitnesses)
        return 0;
    const double odds = witnesses / (static_cast<double>(stepping.size()) + 1);
    return std::clamp(2 * std::log(odds), 0.0, largestDiscount);
}

} // namespace

void setPenalties(std::span<const Night> nights, std::span<Track> tracks) {
    constexpr int shortestHistory = 60; // a young series is looked at again every night, so it gets no discount
    const std::vector<bool> suspect = suspectNights(nights, tracks);
    const double discountOnCreeps = creepDiscount(tracks, suspect);
    std::vector<int> suspectsSoFar(suspect.begin(), suspect.end());
    std::partial_sum(suspectsSoFar.begin(), suspectsSoFar.end(), suspectsSoFar.begin());
    forEachInParallel(tracks.size(), [&](std::size_t index) {
        Track& track = tracks[index];
        std::vector<int> favoured;
        for (int i = 1; i < track.size(); ++i) {
            if (suspectsSoFar[track.nights[i]] > suspectsSoFar[track.nights[i - 1]])
                favoured.push_back(i);
        }
        track.penalty = penaltyAmong(std::max(track.size(), shortestHistory) / nightsPerChance);
        track.creepPenalty = track.penalty - discountOnCreeps;
        track.penalties.assign(track.levels.size(), track.penalty);
        // The favoured nights share one allowance of false alarms, however many they are.
        const double discounted = std::min(track.penalty, penaltyAmong(static_cast<double>(favoured.size())));
        for (const int i : favoured)
            track.penalties[i] = discounted;
    });
}

} // namespace nightjar::detection
