#include "models/analysis/detection/change_detection.h"

#include "models/analysis/detection/noise.h"
#include "models/analysis/detection/placement.h"
#include "models/analysis/detection/ramp.h"
#include "models/analysis/detection/screening.h"
#include "models/analysis/detection/shapes.h"
#include "models/analysis/detection/staircase.h"
#include "models/core/parallel.h"

#include <utility>

namespace nightjar::detection {
namespace {

/// The noise is measured about the fit, and the fit is judged against the noise, so they are refined in turn.
constexpr int fittingRounds = 4;

bool canBeFitted(const Observations& series, std::size_t nightCount) {
    return !series.values.empty() && series.values.size() == series.nights.size() && series.nights.front() >= 0 &&
           std::cmp_less(series.nights.back(), nightCount) &&
           std::ranges::adjacent_find(series.nights, std::greater_equal{}) == series.nights.end() &&
           std::ranges::all_of(series.values, [](double value) { return std::isfinite(value); });
}

Track trackOf(const Observations& series) {
    Track track;
    track.cell = series.cell;
    track.nights = series.nights;
    track.scale = ValueScale(series.values);
    track.levels.reserve(series.values.size());
    for (const double value : series.values)
        track.levels.push_back(track.scale.toLevel(value));
    guessNoise(track);
    return track;
}

Fit fitOf(const Track& track) {
    Fit fit{{}, track.scale.asFraction(track.noise.measured), track.noise.autocorrelation};
    for (const Stretch& stretch : track.stretches) {
        fit.segments.push_back({stretch.begin, stretch.end - 1, track.scale.toValue(stretch.from),
                                track.scale.toValue(stretch.to), creeps(track, stretch), stretch.stepsIn,
                                stretch.provisional});
    }
    return fit;
}

} // namespace

std::vector<Fit> fitLane(std::span<const Night> nights, std::span<const Observations> series) {
    std::vector<std::size_t> origins;
    for (std::size_t i = 0; i < series.size(); ++i) {
        if (canBeFitted(series[i], nights.size()))
            origins.push_back(i);
    }
    std::vector<Track> tracks(origins.size());
    forEachInParallel(tracks.size(), [&](std::size_t i) { tracks[i] = trackOf(series[origins[i]]); });
    for (int round = 0; round < fittingRounds; ++round) {
        if (round > 0)
            measureNoise(tracks);
        setPenalties(nights, tracks);
        forEachInParallel(tracks.size(), [&](std::size_t i) {
            tracks[i].stretches = fitStaircase(tracks[i]);
            screenStretches(tracks[i]);
            fitShapes(tracks[i]);
        });
        placeSteps(nights, tracks);
    }
    std::vector<Fit> fits(series.size());
    forEachInParallel(tracks.size(), [&](std::size_t i) {
        splitNewestJump(nights, tracks[i]);
        joinCreeps(tracks[i]);
        fits[origins[i]] = fitOf(tracks[i]);
    });
    return fits;
}

} // namespace nightjar::detection
