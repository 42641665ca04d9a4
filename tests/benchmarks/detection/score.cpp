#include "tests/benchmarks/detection/score.h"

#include <algorithm>
#include <cstdlib>

namespace nightjar::synthetic {
namespace {

constexpr int recallNights = 2;
constexpr int sameChangeNights = 10;

void addSeries(Score& totals, const detection::Fit& fit, ChangeKind planted, int changeNight) {
    int steps = 0;
    int creeps = 0;
    int nearest = sameChangeNights + 1;
    for (const detection::Segment& segment : fit.segments) {
        creeps += segment.creeps;
        totals.provisional += segment.provisional;
        if (segment.stepsIn && !segment.provisional) {
            ++steps;
            nearest = std::min(nearest, std::abs(segment.first - changeNight));
        }
    }
    int alternations = 0;
    for (const detection::Alternation& alternation : fit.alternations) {
        totals.provisional += alternation.provisional;
        alternations += !alternation.provisional;
    }
    // A planted change accounts for one report, whatever its shape.
    bool found = false;
    if (planted == ChangeKind::Creep) {
        found = steps + creeps > 0;
        totals.recall += creeps == 1 && steps == 0;
        totals.wrongShape += creeps == 0 && steps > 0;
    } else if (planted == ChangeKind::SecondLevel) {
        found = steps + creeps + alternations > 0;
        totals.recall += found;
        totals.wrongShape += found && alternations == 0;
    } else if (planted != ChangeKind::None) {
        found = nearest <= sameChangeNights || creeps > 0;
        totals.recall += nearest <= recallNights;
        totals.exact += nearest == 0;
        totals.wrongShape += creeps > 0 && nearest > sameChangeNights;
    }
    totals.falseAlarms += steps + creeps + alternations - found;
}

} // namespace

Score scoreLanes(std::span<const Lane> lanes, ChangeKind planted) {
    Score totals;
    double series = 0;
    double changed = 0;
    for (const Lane& lane : lanes) {
        const std::vector<detection::Fit> fits = detection::fitLane(lane.nights, lane.series);
        for (std::size_t i = 0; i < fits.size(); ++i) {
            const int night = lane.changeNights[i];
            addSeries(totals, fits[i], night < 0 ? ChangeKind::None : planted, night);
            series += 1;
            changed += night >= 0;
        }
    }
    changed = std::max(changed, 1.0);
    return {totals.falseAlarms / series, totals.recall / changed, totals.exact / changed, totals.wrongShape / changed,
            totals.provisional / series};
}

Score scoreDetector(const Recipe& recipe, std::uint64_t firstSeed, int lanes) {
    std::vector<Lane> made;
    made.reserve(lanes);
    for (int k = 0; k < lanes; ++k)
        made.push_back(makeLane(recipe, firstSeed + k));
    return scoreLanes(made, recipe.change);
}

} // namespace nightjar::synthetic
