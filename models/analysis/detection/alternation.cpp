#include "models/analysis/detection/stages.h"

#include <numbers>

namespace nightjar::detection {
namespace {

/// How far to look, on each side of the step, for other visits to its levels.
constexpr int alternationReach = 60;

/// Consecutive nights at one of the two levels.
struct Visit {
    bool toAfter = false;
    int begin = 0;
    int nights = 0;
};

std::vector<Visit> visitsAround(const DraftFit& draft, const Stretch& before, const Stretch& after) {
    const double near = std::abs(after.from - before.to) / 2;
    std::vector<Visit> visits;
    const int end = std::min(draft.size(), after.begin + alternationReach);
    for (int i = std::max(0, after.begin - alternationReach); i < end; ++i) {
        const bool toAfter = std::abs(draft.levels[i] - after.from) < near;
        if (!toAfter && std::abs(draft.levels[i] - before.to) >= near)
            continue;
        if (visits.empty() || visits.back().toAfter != toAfter)
            visits.push_back({toAfter, i, 0});
        ++visits.back().nights;
    }
    return visits;
}

struct Stays {
    int count = 0;
    int nights = 0;
    int longestInside = 0; ///< among those in the stretch itself

    /// Of the longest stay, were its length drawn like the others: geometrically. Each stay was a chance of it.
    double surprise() const {
        const double others = nights - longestInside;
        const double staysOn = (others - (count - 1) + 0.5) / (others + 1);
        return -2 * (longestInside - 1) * std::log(staysOn) - 2 * std::log(count);
    }
};

Stays staysAt(const std::vector<Visit>& visits, bool toAfter, const Stretch& stretch) {
    Stays stays;
    for (const Visit& visit : visits) {
        if (visit.toAfter != toAfter)
            continue;
        ++stays.count;
        stays.nights += visit.nights;
        if (visit.begin < stretch.end && visit.begin + visit.nights > stretch.begin)
            stays.longestInside = std::max(stays.longestInside, visit.nights);
    }
    return stays;
}

/// Whether a stretch is long, and keeps to its level but for a few nights. Those would cut its stay into short ones.
bool isSettled(const std::vector<Visit>& visits, bool toAfter, const Stretch& stretch) {
    constexpr double leastShare = 0.8;
    int own = 0;
    int all = 0;
    for (const Visit& visit : visits) {
        const int nights = std::min(visit.begin + visit.nights, stretch.end) - std::max(visit.begin, stretch.begin);
        all += std::max(nights, 0);
        own += visit.toAfter == toAfter ? std::max(nights, 0) : 0;
    }
    return own >= settledNights && own >= leastShare * all;
}

} // namespace

bool merelyAlternates(const DraftFit& draft, const Stretch& before, const Stretch& after) {
    if (std::abs(after.from - before.to) < distinctSigmas * draft.noise.sigma)
        return false;
    const std::vector<Visit> visits = visitsAround(draft, before, after);
    const Stays old = staysAt(visits, false, before);
    const Stays recent = staysAt(visits, true, after);
    if (std::min(old.count, recent.count) < habitualVisits ||
        (isSettled(visits, false, before) && isSettled(visits, true, after)) ||
        std::min(old.longestInside, recent.longestInside) >= settledNights)
        return false;
    // Each of the two levels was a chance of a long stay.
    return std::max(old.surprise(), recent.surprise()) - 2 * std::numbers::ln2 < draft.penalty;
}

} // namespace nightjar::detection
