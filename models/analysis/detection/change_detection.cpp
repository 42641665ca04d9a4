#include "models/analysis/detection/change_detection.h"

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

bool isSameNoise(const Noise& a, const Noise& b) {
    constexpr double tolerance = 0.005; // far below the error of any measure of noise
    const auto isClose = [](double x, double y) { return std::abs(x - y) <= tolerance * y; };
    return isClose(a.ofNight(), b.ofNight()) && isClose(a.ofRun(), b.ofRun()) && isClose(a.swing, b.swing) &&
           isClose(a.outlierCost, b.outlierCost);
}

/// Most series have settled by the second round, and keep their fit.
void refit(DraftFit& draft) {
    if (!draft.penaltiesChanged && isSameNoise(draft.noise, draft.fittedWith)) {
        draft.stretches = draft.unplaced;
        return;
    }
    draft.stretches = fitStaircase(draft);
    screenStretches(draft);
    fitShapes(draft);
    draft.unplaced = draft.stretches;
    draft.fittedWith = draft.noise;
}

/// The draft may lack some of the observations, and each of those goes to the segment before it.
void fillIn(Fit& fit, const DraftFit& draft, const Observations& series) {
    const auto placeOf = [&](int index) {
        const auto place =
            index < draft.size() ? std::ranges::lower_bound(series.nights, draft.nights[index]) : series.nights.end();
        return static_cast<int>(place - series.nights.begin());
    };
    fit.noise = draft.scale.asFraction(draft.noise.measured);
    fit.autocorrelation = draft.noise.autocorrelation;
    for (const Stretch& stretch : draft.stretches) {
        fit.segments.push_back({placeOf(stretch.begin), placeOf(stretch.end) - 1, draft.scale.toValue(stretch.from),
                                draft.scale.toValue(stretch.to), creeps(draft, stretch), stretch.stepsIn,
                                stretch.provisional});
    }
    // An early warning adds nothing to a step that reports the same nights.
    const Segment& newest = fit.segments.back();
    std::erase_if(fit.alternations, [&](const Alternation& spell) {
        return spell.provisional && newest.stepsIn && !newest.provisional && newest.first >= spell.first &&
               std::abs(newest.startValue - spell.other) < std::abs(newest.startValue - spell.usual);
    });
}

} // namespace

std::vector<Fit> fitLane(std::span<const Night> nights, std::span<const Observations> series) {
    std::vector<std::size_t> origins;
    for (std::size_t i = 0; i < series.size(); ++i) {
        if (canBeFitted(series[i], nights.size()))
            origins.push_back(i);
    }
    std::vector<DraftFit> drafts(origins.size());
    std::vector<Fit> fits(series.size());
    forEachInParallel(drafts.size(), [&](std::size_t i) {
        drafts[i] = draftOf(series[origins[i]]);
        fits[origins[i]].alternations = takeOutAlternations(drafts[i]);
        takeOutClimbs(drafts[i]);
    });
    for (int round = 0; round < fittingRounds; ++round) {
        if (round > 0)
            measureNoise(drafts);
        setPenalties(nights, drafts);
        forEachInParallel(drafts.size(), [&](std::size_t i) { refit(drafts[i]); });
        placeSteps(nights, drafts);
    }
    forEachInParallel(drafts.size(), [&](std::size_t i) {
        findStepsInLumpyNoise(drafts[i]);
        splitNewestJump(nights, drafts[i]);
        findMaskedChange(drafts[i]);
        putBackClimbs(drafts[i]);
        addUpSmallMoves(drafts[i]);
        joinCreeps(drafts[i]);
        fillIn(fits[origins[i]], drafts[i], series[origins[i]]);
    });
    return fits;
}

} // namespace nightjar::detection
