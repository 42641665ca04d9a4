#include "models/analysis/detection/stages.h"
#include "models/core/statistics.h"

#include <ranges>

// A creep that moves by more than the noise each night has no flat stretches to be fitted from, and its slope passes
// for noise. It needs no fit to be seen, though: night after night goes the same way.
namespace nightjar::detection {
namespace {

/// A move in fewer jumps is a step in stages.
constexpr int fewestJumps = 7;

/// The median of each night and its two neighbours, so that one spike does not break a climb.
std::vector<double> withoutSpikes(const std::vector<double>& levels) {
    std::vector<double> smooth = levels;
    for (std::size_t i = 1; i + 1 < levels.size(); ++i)
        smooth[i] =
            std::clamp(levels[i], std::min(levels[i - 1], levels[i + 1]), std::max(levels[i - 1], levels[i + 1]));
    return smooth;
}

/// In and around some nights, from second differences, which a slope leaves alone.
double noiseAboutSlope(const DraftFit& draft, int first, int last) {
    constexpr int reach = 15;
    constexpr double sigmaPerMedianBend = 0.605; // 1.4826 / sqrt(6)
    std::vector<double> bends;
    for (int i = std::max(first - reach, 1); i < std::min(last + reach, draft.size() - 1); ++i)
        bends.push_back(std::abs(draft.levels[i - 1] - 2 * draft.levels[i] + draft.levels[i + 1]));
    return sigmaPerMedianBend * median(std::move(bends));
}

/// Finds climbs, and notes the observations between their ends.
class ClimbFinder {
public:
    explicit ClimbFinder(const DraftFit& draft) : m_draft(draft), m_smooth(withoutSpikes(draft.levels)) {
        // Over two nights, so that one of them may fall back a little.
        const auto wayFrom = [&](int i) { return m_smooth[i + 2] <=> m_smooth[i]; };
        for (int first = 0, end = 0; first + fewestJumps < draft.size(); first = end) {
            while (end + 2 < draft.size() && wayFrom(end) == wayFrom(first))
                ++end;
            searchRun(std::max(first, firstFree()), end + 1);
        }
    }

    std::vector<Climb> climbs;
    std::vector<int> inside;

private:
    int firstFree() const { return inside.empty() ? 0 : inside.back() + 2; }
    double paceOf(int from, int to) const { return (m_smooth[to] - m_smooth[from]) / (to - from); }

    /// The observations [first, last] go one way. A step among them is a change of its own.
    void searchRun(int first, int last) {
        constexpr double shareOfStep = 0.35;
        constexpr double slowestEnd = 0.3; // of the mean pace; slower nights are the levels before and after
        if (last - first < fewestJumps || m_smooth[first] == m_smooth[last])
            return;
        const double pace = paceOf(first, last);
        const int steepest =
            std::ranges::max(std::views::iota(first, last), {}, [&](int i) { return paceOf(i, i + 1) / pace; });
        if (paceOf(steepest, steepest + 1) / pace > shareOfStep * (last - first)) {
            searchRun(first, steepest);
            return searchRun(std::max(steepest + 1, firstFree()), last);
        }
        while (first < last && paceOf(first, first + 1) / pace < slowestEnd)
            ++first;
        while (first < last && paceOf(last - 1, last) / pace < slowestEnd)
            --last;
        if (last - first < fewestJumps)
            return;
        if (isSteady(first, last))
            return addIfFar(first, last);
        // It may be steady on each side of its sharpest bend.
        const int bend = std::ranges::max(std::views::iota(first, last), {}, [&](int i) {
            return std::abs(m_smooth[i] - m_smooth[first] - paceOf(first, last) * (i - first));
        });
        searchRun(first, bend);
        searchRun(std::max(bend + 1, firstFree()), last);
    }

    /// Or else a few steps make most of the move.
    bool isSteady(int first, int last) const {
        constexpr double slowestMiddle = 0.6;
        std::vector<double> paces;
        for (int i = first; i + 2 <= last; ++i)
            paces.push_back(paceOf(i, i + 2) / paceOf(first, last));
        return median(std::move(paces)) >= slowestMiddle;
    }

    void addIfFar(int first, int last) {
        constexpr double leastSigmas = 12;
        const double pace = paceOf(first, last);
        Climb climb{0, 0, m_smooth[first], m_smooth[last], noiseAboutSlope(m_draft, first, last), pace};
        if (!creeps(m_draft, {0, 0, climb.from, climb.to}) ||
            std::abs(climb.to - climb.from) < leastSigmas * std::max(climb.noise, m_draft.resolution))
            return;
        // Where the series turns back at once, its furthest night was taken for a spike.
        const auto keepsPace = [&](double jump) { return std::abs(jump / pace - 1) < 0.5; };
        if (first > firstFree() && keepsPace(climb.from - m_draft.levels[first - 1]))
            climb.from = m_draft.levels[--first];
        if (last + 1 < m_draft.size() && keepsPace(m_draft.levels[last + 1] - climb.to))
            climb.to = m_draft.levels[++last];
        climb.firstNight = m_draft.nights[first];
        climb.lastNight = m_draft.nights[last];
        climbs.push_back(climb);
        std::ranges::copy(std::views::iota(first + 1, last), std::back_inserter(inside));
    }

    const DraftFit& m_draft;
    std::vector<double> m_smooth;
};

int beginOf(const DraftFit& draft, const Climb& climb) {
    return static_cast<int>(std::ranges::lower_bound(draft.nights, climb.firstNight) - draft.nights.begin());
}

/// The fit saw one night of each end of a climb, which is too little to tell whether a step lies beside it.
void judgeSeam(DraftFit& draft, const Climb& climb, int index) {
    constexpr double nightsOfSlack = 3;
    const auto after = std::ranges::lower_bound(draft.stretches, index, {}, &Stretch::begin);
    if (index == 0 || after == draft.stretches.end())
        return;
    for (Stretch& side : std::span(after - 1, 2)) {
        if (side.size() < fewestJumps && !side.slopes())
            side.from = side.to =
                robustLevel(draft.slice(side.begin, side.end), std::max(climb.noise, draft.resolution));
    }
    const double before = after[-1].to;
    const double jump = after->from - before;
    const double slack = jump * climb.pace > 0 ? nightsOfSlack * std::abs(climb.pace) : 0;
    after->stepsIn = isLargeStep(draft, before, after->from) && std::abs(jump) > slack + distinctSigmas * climb.noise;
    after->provisional = after->stepsIn && !after->slopes() && draft.size() - index < lastingNights;
}

} // namespace

void takeOutClimbs(DraftFit& draft) {
    constexpr int fewestNights = 12; // fewer do not show their noise about a slope well enough
    if (draft.size() < fewestNights)
        return;
    ClimbFinder finder(draft);
    draft.climbs = std::move(finder.climbs);
    leaveOut(draft, finder.inside);
}

void putBackClimbs(DraftFit& draft) {
    for (const Climb& climb : draft.climbs)
        overlay(draft.stretches, {beginOf(draft, climb), beginOf(draft, climb) + 2, climb.from, climb.to});
    for (const Climb& climb : draft.climbs) {
        judgeSeam(draft, climb, beginOf(draft, climb));
        judgeSeam(draft, climb, beginOf(draft, climb) + 2);
        // Where little else is left, the ends of the climbs would pass for noise.
        if (draft.size() <= fewestJumps * std::ssize(draft.climbs))
            draft.noise.measured = climb.noise;
    }
}

} // namespace nightjar::detection
