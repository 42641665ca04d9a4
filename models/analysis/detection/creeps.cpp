#include "models/analysis/detection/stages.h"

namespace nightjar::detection {
namespace {

/// Ramps meet at an edge of the staircase and not at the bend, so they may pause or jump by this many nights' worth.
/// Long ones may pause for longer.
constexpr int seamNights = 10;

/// The lane's nights from one observation to another, since the draft may lack those between.
int nightsBetween(const DraftFit& draft, int from, int to) {
    return draft.nights[to] - draft.nights[from];
}

double paceOf(const DraftFit& draft, const Stretch& stretch) {
    return (stretch.to - stretch.from) / (nightsBetween(draft, stretch.begin, stretch.end - 1) + 1);
}

bool continuesCreep(const DraftFit& draft, const Stretch& earlier, const Stretch& later) {
    const int pause = later.begin - earlier.end;
    const double pace = std::abs(paceOf(draft, earlier) + paceOf(draft, later)) / 2;
    return paceOf(draft, earlier) * paceOf(draft, later) > 0 &&
           pause <= std::max(seamNights, (later.end - earlier.begin) / 8) &&
           std::abs(later.from - earlier.to) <= pace * (pause + seamNights);
}

/// Widens a creep over the steps near its ends that go its way, and no further than it does in a few nights.
Stretch withStepsBeside(const DraftFit& draft, std::size_t index) {
    const std::vector<Stretch>& all = draft.stretches;
    Stretch creep = all[index];
    const double largest = std::min(0.5, seamNights * paceOf(draft, creep) / (creep.to - creep.from));
    const auto shareOf = [&](std::size_t k) {
        return (all[k].from - all[k - 1].to) / (all[index].to - all[index].from);
    };
    const auto adds = [&](std::size_t k) {
        constexpr double slight = 0.05;
        return all[k].stepsIn || shareOf(k) > slight;
    };
    const auto isPart = [&](std::size_t k) {
        return !all[k].provisional && (shareOf(k) > 0 || !all[k].stepsIn) && std::abs(shareOf(k)) <= largest;
    };
    for (std::size_t k = index; k > 0 && creep.begin - all[k].begin <= seamNights && isPart(k) && !all[k - 1].slopes();
         --k) {
        if (adds(k))
            creep = {all[k].begin - 1, creep.end, all[k - 1].to, creep.to};
    }
    for (std::size_t k = index + 1;
         k < all.size() && all[k].begin - creep.end <= seamNights && isPart(k) && !all[k].slopes(); ++k) {
        if (adds(k))
            creep = {creep.begin, all[k].begin + 1, creep.from, all[k].from};
    }
    return creep;
}

/// The fitted level at one end of a stretch.
struct Corner {
    int index = 0;
    double level = 0;
};

/// The corners of stretches between which nothing large happens.
using Path = std::vector<Corner>;

/// How much of the move along a path is reported as steps already.
double reportedPart(const DraftFit& draft, const Corner& from, const Corner& to) {
    double sum = 0;
    for (std::size_t k = 1; k < draft.stretches.size(); ++k) {
        const Stretch& stretch = draft.stretches[k];
        if (stretch.stepsIn && stretch.begin > from.index && stretch.begin <= to.index)
            sum += stretch.from - draft.stretches[k - 1].to;
    }
    return sum;
}

/// A move from one extreme of a path to the next, less the slight wandering at its two ends.
Stretch moveAlong(std::span<const Corner> path) {
    constexpr double slight = 0.1;
    const auto progress = [&](const Corner& corner) {
        return (corner.level - path.front().level) / (path.back().level - path.front().level);
    };
    const auto arrival = std::ranges::find_if(path, [&](const Corner& at) { return progress(at) > 1 - slight; });
    auto start = arrival;
    while (progress(*start) > slight)
        --start;
    // Only those ends go that take long to get nowhere: a stair of many low steps keeps its first and its last.
    const double pace = static_cast<double>(arrival->index - start->index) / (progress(*arrival) - progress(*start));
    const auto keepsPace = [&](const Corner& a, const Corner& b) {
        constexpr double slowest = 3;
        return b.index - a.index <= slowest * pace * (progress(b) - progress(a));
    };
    const auto first = std::find_if(path.begin(), start, [&](const Corner& at) { return keepsPace(at, *start); });
    auto last = std::prev(path.end());
    while (last != arrival && !keepsPace(*arrival, *last))
        --last;
    Stretch move{first->index, last->index + 1, first->level, last->level};
    // The flat stretches before and after are no part of it.
    for (auto at = first; at->level == first->level; ++at)
        move.begin = at->index;
    for (auto at = last; at->level == last->level; --at)
        move.end = at->index + 1;
    return move;
}

/// Cuts a path where it turns back by as much as a creep, and keeps the moves that are one.
void addMoves(const DraftFit& draft, const Path& path, std::vector<Stretch>& moves) {
    const auto isLarge = [&](double from, double to) { return creeps(draft, {0, 0, from, to}); };
    const auto add = [&](std::size_t from, std::size_t to) {
        const Stretch move = moveAlong(std::span(path).subspan(from, to - from + 1));
        const double reported = reportedPart(draft, {move.begin}, {move.end - 1});
        if (isLarge(move.from, move.to) && (move.to - reported - move.from) * (move.to - move.from) > 0 &&
            isLarge(move.from, move.to - reported))
            moves.push_back(move);
    };
    std::size_t low = 0;
    std::size_t high = 0;
    for (std::size_t k = 1; k < path.size(); ++k) {
        const auto [earlier, later] = std::minmax({low, high});
        const bool turnsBack = (path[k].level - path[later].level) * (path[later].level - path[earlier].level) < 0;
        if (turnsBack && isLarge(path[earlier].level, path[later].level) && isLarge(path[later].level, path[k].level)) {
            add(earlier, later);
            low = high = later;
        }
        low = path[k].level < path[low].level ? k : low;
        high = path[k].level > path[high].level ? k : high;
    }
    if (isLarge(path[low].level, path[high].level))
        add(std::min(low, high), std::max(low, high));
}

} // namespace

void overlay(std::vector<Stretch>& stretches, Stretch added) {
    std::vector<Stretch> result;
    for (const Stretch& old : stretches) {
        if (old.begin < added.begin) {
            const int end = std::min(old.end, added.begin);
            result.push_back({old.begin, end, old.from, old.levelAt(end - 1), old.stepsIn, old.provisional});
        }
        if (old.begin <= added.begin && added.begin < old.end) {
            added.stepsIn = old.stepsIn && old.begin == added.begin;
            result.push_back(added);
        }
        if (old.begin >= added.end)
            result.push_back(old);
        else if (old.end > added.end)
            result.push_back({added.end, old.end, old.levelAt(added.end), old.to});
    }
    stretches = std::move(result);
}

void addUpSmallMoves(DraftFit& draft) {
    std::vector<Stretch> moves;
    Path path;
    const auto endPath = [&] {
        if (!path.empty())
            addMoves(draft, path, moves);
        path.clear();
    };
    for (const Stretch& stretch : draft.stretches) {
        // A step that only just reaches its threshold may be one of a stair of smaller ones.
        if (!path.empty() && stretch.stepsIn && creeps(draft, {0, 0, path.back().level, stretch.from}))
            endPath();
        if (creeps(draft, stretch)) {
            endPath();
            continue;
        }
        path.push_back({stretch.begin, stretch.from});
        path.push_back({stretch.end - 1, stretch.to});
    }
    endPath();
    for (const Stretch& move : moves)
        overlay(draft.stretches, move);
}

void joinCreeps(DraftFit& draft) {
    std::vector<Stretch> joined;
    for (const Stretch& stretch : draft.stretches) {
        // At most the flat ends of the two ramps lie between them.
        const auto searched = joined.rbegin() + std::min<std::ptrdiff_t>(std::ssize(joined), 3);
        const auto earlier = std::find_if(joined.rbegin(), searched, [](const Stretch& s) { return s.slopes(); });
        if (earlier != searched && continuesCreep(draft, *earlier, stretch)) {
            earlier->end = stretch.end;
            earlier->to = stretch.to;
            joined.erase(earlier.base(), joined.end());
        } else {
            joined.push_back(stretch);
        }
    }
    draft.stretches = joined;
    for (std::size_t k = 0; k < draft.stretches.size(); ++k) {
        if (creeps(draft, draft.stretches[k]))
            overlay(joined, withStepsBeside(draft, k));
    }
    draft.stretches = std::move(joined);
}

} // namespace nightjar::detection
