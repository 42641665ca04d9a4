#include "models/analysis/detection/stages.h"

#include <numeric>

// In a few nights, or where none of them hold a level, a change widens the measure of noise so much that it hides
// itself. So here a step and a line are each judged by the noise that would remain about them.
namespace nightjar::detection {
namespace {

double meanOf(std::span<const double> levels) {
    return std::accumulate(levels.begin(), levels.end(), 0.0) / static_cast<double>(levels.size());
}

/// For a fit with two parameters.
double sigmaAbout(const DraftFit& draft, std::span<const Stretch> stretches) {
    double squares = 0;
    for (const Stretch& stretch : stretches) {
        for (int i = stretch.begin; i < stretch.end; ++i)
            squares += std::pow(draft.levels[i] - stretch.levelAt(i), 2);
    }
    return std::sqrt(squares / (draft.size() - 2));
}

bool fitHugeStep(DraftFit& draft) {
    constexpr int mostNights = 30;
    constexpr double hugeJump = 0.3;
    constexpr double clearSigmas = 5;
    const int size = draft.size();
    for (int begin = openingNights; begin < size && size <= mostNights; ++begin) {
        const double from = meanOf(draft.slice(0, begin));
        const double to = meanOf(draft.slice(begin, size));
        const std::vector<Stretch> step{{0, begin, from, from},
                                        {begin, size, to, to, true, size - begin < lastingNights}};
        const double sigma = sigmaAbout(draft, step);
        if (draft.scale.relativeChange(from, to) >= hugeJump &&
            std::abs(to - from) >= clearSigmas * std::max(sigma, draft.resolution)) {
            draft.stretches = step;
            draft.noise.measured = sigma;
            return true;
        }
    }
    return false;
}

void fitSteadyLine(DraftFit& draft) {
    constexpr int fewestNights = 6;
    constexpr double smallestMove = 0.1; // a few nights in a row may wander by less
    constexpr double standardErrors = 7; // independent nights reach it in 1 series of 450 at first, and soon in none
    const int size = draft.size();
    if (size < fewestNights)
        return;
    const double middle = (size - 1) / 2.0;
    const double squares = size * (size * size - 1) / 12.0;
    double slope = 0;
    for (int i = 0; i < size; ++i)
        slope += (i - middle) * draft.levels[i] / squares;
    const double mean = meanOf(draft.levels);
    const std::vector<Stretch> line{{0, size, mean - slope * middle, mean + slope * middle}};
    const double sigma = sigmaAbout(draft, line);
    if (draft.scale.relativeChange(line[0].from, line[0].to) >= smallestMove &&
        std::abs(slope) * std::sqrt(squares) >= standardErrors * sigma) {
        draft.stretches = line;
        draft.noise.measured = sigma;
    }
}

} // namespace

void findMaskedChange(DraftFit& draft) {
    if (draft.stretches.size() == 1 && !draft.stretches[0].slopes() && draft.climbs.empty() && !fitHugeStep(draft))
        fitSteadyLine(draft);
}

} // namespace nightjar::detection
