#include "models/analysis/detection/change_detection.h"

#include "models/analysis/detection/ramp.h"
#include "models/analysis/detection/stages.h"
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

DraftFit draftOf(const Observations& series) {
    DraftFit draft;
    draft.cell = series.cell;
    draft.nights = series.nights;
    draft.scale = ValueScale(series.values);
    draft.levels.reserve(series.values.size());
    for (const double value : series.values)
        draft.levels.push_back(draft.scale.toLevel(value));
    guessNoise(draft);
    return draft;
}

Fit fitOf(const DraftFit& draft) {
    Fit fit{{}, draft.scale.asFraction(draft.noise.measured), draft.noise.autocorrelation};
    for (const Stretch& stretch : draft.stretches) {
        fit.segments.push_back({stretch.begin, stretch.end - 1, draft.scale.toValue(stretch.from),
                                draft.scale.toValue(stretch.to), creeps(draft, stretch), stretch.stepsIn,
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
    std::vector<DraftFit> drafts(origins.size());
    forEachInParallel(drafts.size(), [&](std::size_t i) { drafts[i] = draftOf(series[origins[i]]); });
    for (int round = 0; round < fittingRounds; ++round) {
        if (round > 0)
            measureNoise(drafts);
        setPenalties(nights, drafts);
        forEachInParallel(drafts.size(), [&](std::size_t i) {
            drafts[i].stretches = fitStaircase(drafts[i]);
            screenStretches(drafts[i]);
            fitShapes(drafts[i]);
        });
        placeSteps(nights, drafts);
    }
    std::vector<Fit> fits(series.size());
    forEachInParallel(drafts.size(), [&](std::size_t i) {
        splitNewestJump(nights, drafts[i]);
        joinCreeps(drafts[i]);
        fits[origins[i]] = fitOf(drafts[i]);
    });
    return fits;
}

} // namespace nightjar::detection
