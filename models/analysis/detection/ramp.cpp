#include "models/analysis/detection/ramp.h"

#include "models/core/statistics.h"

namespace nightjar::detection {
namespace {

/// A quicker move is reported as steps.
constexpr int shortestRamp = 10;
/// So a step may pass through this many nights between its levels; the shortest ramp has one more.
constexpr int mostStages = shortestRamp - 2;
/// The shorter a ramp, the more easily noise makes a step look like one. So it costs this much, divided by its nights,
/// more than a step does.
constexpr double rampHandicap = 150;

/// Whether a night that is far from its stretch is on a smooth way to the next or the previous one. In a quiet series
/// most nights of a steep creep are, as they move on too quickly to form stretches.
bool isUnderWay(const DraftFit& draft, std::size_t stretch, int index) {
    constexpr int reach = 2;
    if (index < reach || index + reach >= draft.size())
        return false;
    const double level = draft.levels[index];
    const double limit = outlierSigmas * draft.noise.ofNight();
    const auto leadsTo = [&](std::size_t other) {
        const double goal = draft.stretches[other].from;
        return (level - draft.stretches[stretch].from) * (goal - level) > 0 && std::abs(goal - level) > limit;
    };
    const bool between =
        (stretch > 0 && leadsTo(stretch - 1)) || (stretch + 1 < draft.stretches.size() && leadsTo(stretch + 1));
    if (!between)
        return false;
    const std::span<const double> around = draft.slice(index - reach, index + reach + 1);
    return std::abs(level - median({around.begin(), around.end()})) <= limit;
}

/// For each night, the length of the run of nights off their level that it is part of; 0 if it is on its level.
std::vector<int> absencesOf(const DraftFit& draft) {
    const double limit = outlierSigmas * draft.noise.ofNight();
    std::vector<int> lengths(draft.levels.size());
    int run = 0;
    for (const Stretch& stretch : draft.stretches) {
        for (int i = stretch.begin; i < stretch.end; ++i)
            lengths[i] = run = std::abs(draft.levels[i] - stretch.from) > limit ? run + 1 : 0;
    }
    for (int i = draft.size() - 2; i >= 0; --i) {
        if (lengths[i] > 0)
            lengths[i] = std::max(lengths[i], lengths[i + 1]);
    }
    return lengths;
}

} // namespace

RampFitter::Sums RampFitter::Sums::operator-(const Sums& other) const {
    return {n - other.n, x - other.x, xx - other.xx, y - other.y, xy - other.xy, yy - other.yy};
}

RampFitter::Sums RampFitter::Sums::with(double index, double level) const {
    return {n + 1, x + index, xx + index * index, y + level, xy + index * level, yy + level * level};
}

RampFitter::RampFitter(const DraftFit& draft)
    : m_usable(draft.levels.size() + 1),
      m_withoutStages(m_usable.size()),
      m_unit(draft.noise.ofRun()),
      m_penalty(draft.creepPenalty),
      m_outlierCost(draft.noise.outlierCost) {
    const std::vector<int> absences = absencesOf(draft);
    Sums ofUsable;
    Sums withoutStages;
    for (std::size_t k = 0; k < draft.stretches.size(); ++k) {
        for (int i = draft.stretches[k].begin; i < draft.stretches[k].end; ++i) {
            const double level = draft.levels[i] / m_unit;
            const bool usable = absences[i] == 0 || isUnderWay(draft, k, i);
            const bool stage = absences[i] > 0 && absences[i] <= mostStages;
            if (usable)
                ofUsable = ofUsable.with(i, level);
            if (usable && !stage)
                withoutStages = withoutStages.with(i, level);
            m_usable[i + 1] = ofUsable;
            m_withoutStages[i + 1] = withoutStages;
        }
    }
}

// A few nights between two levels may be part of a creep, or a step that came in stages. Least squares would bend a
// flat level to reach the latter, so a fit may also leave them out, at the price of outliers.
Ramp RampFitter::fit(int begin, int end) const {
    const Ramp withAll = fitTo(m_usable, begin, end);
    const double stages = (m_usable[end] - m_usable[begin]).n - (m_withoutStages[end] - m_withoutStages[begin]).n;
    if (stages == 0)
        return withAll;
    Ramp without = fitTo(m_withoutStages, begin, end);
    without.cost += stages * m_outlierCost;
    return without.cost < withAll.cost ? without : withAll;
}

Ramp RampFitter::fitFlat(std::span<const Sums> sums, int begin, int end) const {
    const Sums all = sums[end] - sums[begin];
    const double mean = all.y / std::max(all.n, 1.0);
    return {begin, begin, mean * m_unit, mean * m_unit, all.yy - mean * all.y};
}

// Regresses y on u, which is 0 up to the start, x - start on the slope, and its length from the stop on.
Ramp RampFitter::fitBetween(std::span<const Sums> sums, int begin, int end, int start, int stop) const {
    const Ramp impossible{.cost = HUGE_VAL};
    if (start < begin || stop >= end || stop - start < shortestRamp)
        return impossible;
    const Sums all = sums[end] - sums[begin];
    const Sums slope = sums[stop] - sums[start];
    const Sums plateau = sums[end] - sums[stop];
    const double length = stop - start;
    if (slope.n < length / 2)
        return impossible;
    const double u = slope.x - start * slope.n + length * plateau.n;
    const double uu = slope.xx - start * (2 * slope.x - start * slope.n) + length * length * plateau.n;
    const double uy = slope.xy - start * slope.y + length * plateau.y;
    const double covariance = uy - u * all.y / all.n;
    const double rate = covariance / (uu - u * u / all.n);
    const double from = (all.y - rate * u) / all.n;
    const double misfit = all.yy - all.y * all.y / all.n - rate * covariance;
    return {start, stop, from * m_unit, (from + rate * length) * m_unit, misfit + m_penalty + rampHandicap / length};
}

// A coarse grid over both ends, then ever smaller moves from its best point: the cost is smooth in them.
Ramp RampFitter::fitTo(std::span<const Sums> sums, int begin, int end) const {
    constexpr int gridIntervals = 8;
    Ramp best{.cost = HUGE_VAL};
    const auto tryEnds = [&](int start, int stop) {
        const Ramp ramp = fitBetween(sums, begin, end, start, stop);
        const bool better = ramp.cost < best.cost;
        if (better)
            best = ramp;
        return better;
    };
    const int span = end - 1 - begin;
    for (int a = 0; a < gridIntervals; ++a) {
        for (int b = a + 1; b <= gridIntervals; ++b)
            tryEnds(begin + span * a / gridIntervals, begin + span * b / gridIntervals);
    }
    for (int move = std::max(1, span / (2 * gridIntervals)); move > 0 && best.cost < HUGE_VAL;) {
        const int start = best.start;
        const int stop = best.stop;
        if (!tryEnds(start - move, stop) && !tryEnds(start + move, stop) && !tryEnds(start, stop - move) &&
            !tryEnds(start, stop + move))
            move /= 2;
    }
    const Ramp flat = fitFlat(sums, begin, end);
    return best.cost < flat.cost ? best : flat;
}

} // namespace nightjar::detection
