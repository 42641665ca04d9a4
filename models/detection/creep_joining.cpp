#include "models/detection/creep_joining.h"

namespace nightjar::detection {
namespace {

/// Ramps meet at an edge of the staircase and not at the bend, so they may pause or jump by this many nights' worth.
constexpr int seamNights = 10;

bool continuesCreep(const Stretch& earlier, const Stretch& later) {
    const double earlierRate = (earlier.to - earlier.from) / earlier.size();
    const double laterRate = (later.to - later.from) / later.size();
    const int pause = later.begin - earlier.end;
    const double rate = std::abs(earlierRate + laterRate) / 2;
    return earlierRate * laterRate > 0 && pause <= seamNights &&
           std::abs(later.from - earlier.to) <= rate * (pause + seamNights);
}

} // namespace

void joinCreeps(Track& track) {
    std::vector<Stretch> joined;
    for (const Stretch& stretch : track.stretches) {
        // At most the flat ends of the two ramps lie between them.
        const auto searched = joined.rbegin() + std::min<std::ptrdiff_t>(std::ssize(joined), 3);
        const auto earlier = std::find_if(joined.rbegin(), searched, [](const Stretch& s) { return s.slopes(); });
        if (earlier != searched && continuesCreep(*earlier, stretch)) {
            earlier->end = stretch.end;
            earlier->to = stretch.to;
            joined.erase(earlier.base(), joined.end());
        } else {
            joined.push_back(stretch);
        }
    }
    track.stretches = std::move(joined);
}

} // namespace nightjar::detection
