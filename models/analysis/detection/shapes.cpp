#include "models/analysis/detection/ramp.h"
#include "models/analysis/detection/stages.h"

namespace nightjar::detection {
namespace {

/// Healthy timings wander by a few percent over weeks.
constexpr double smallestCreep = 0.035;

/// A series that swings between two levels is fitted on one of them, where a change that is tiny beside the swing
/// says little about the series.
bool isLargeEnough(const DraftFit& draft, double from, double to, double smallest) {
    constexpr double shareOfSwing = 0.1;
    return draft.scale.relativeChange(from, to) >= smallest && std::abs(to - from) >= shareOfSwing * draft.noise.swing;
}

/// The best fit that ends at an edge of the staircase.
struct Prefix {
    double cost = 0;
    int previousEdge = 0;
    Ramp lastPiece;
};

/// Optimal partitioning over the edges. An edge that falls too far behind cannot win later, and is dropped.
std::vector<Prefix> bestPrefixes(const DraftFit& draft, const std::vector<int>& edges) {
    const RampFitter fitter(draft);
    const double hopeless = 3 * draft.penalty; // more than cutting a ramp in two can cost
    std::vector<Prefix> prefixes(edges.size());
    std::vector<std::pair<int, double>> open{{0, 0.0}}; // an edge, and the cost of the latest fit from it
    for (int edge = 1; edge < std::ssize(edges); ++edge) {
        Prefix& best = prefixes[edge];
        best.cost = HUGE_VAL;
        for (auto& [from, cost] : open) {
            const Ramp piece = fitter.fit(edges[from], edges[edge]);
            cost = prefixes[from].cost + (from > 0 ? draft.penalties[edges[from]] : 0) + piece.cost;
            if (cost < best.cost)
                best = {cost, from, piece};
        }
        std::erase_if(open, [&](const auto& entry) { return entry.second > best.cost + hopeless; });
        open.emplace_back(edge, 0.0);
    }
    return prefixes;
}

/// A piece as up to three stretches, the last one first. A slope takes in flat ends too brief to be levels.
void appendBackwards(std::vector<Stretch>& stretches, const Ramp& piece, int begin, int end) {
    if (piece.start == piece.stop) {
        stretches.push_back({begin, end, piece.from, piece.from});
        return;
    }
    const int start = piece.start - begin < lastingNights ? begin : piece.start;
    const int stop = end - piece.stop <= lastingNights ? end : piece.stop + 1;
    if (stop < end)
        stretches.push_back({stop, end, piece.to, piece.to});
    stretches.push_back({start, stop, piece.from, piece.to});
    if (begin < start)
        stretches.push_back({begin, start, piece.from, piece.from});
}

/// An edge beside a slope may have paid its penalty by a change of slope alone, so there the jump is tested itself.
bool isStep(const DraftFit& draft, const Stretch& before, const Stretch& after) {
    if (!isLargeStep(draft, before.to, after.from))
        return false;
    // The end of a fitted line has four times the variance of a mean.
    const auto variance = [](const Stretch& stretch) { return (stretch.slopes() ? 4.0 : 1.0) / stretch.size(); };
    const double sigmas = (after.from - before.to) / draft.noise.ofRun();
    return sigmas * sigmas >= draft.penalties[after.begin] * (variance(before) + variance(after));
}

} // namespace

void fitShapes(DraftFit& draft) {
    std::vector<int> edges{0};
    for (const Stretch& stretch : draft.stretches)
        edges.push_back(stretch.end);
    const std::vector<Prefix> prefixes = bestPrefixes(draft, edges);

    std::vector<Stretch> stretches;
    for (auto edge = std::ssize(edges) - 1; edge > 0; edge = prefixes[edge].previousEdge)
        appendBackwards(stretches, prefixes[edge].lastPiece, edges[prefixes[edge].previousEdge], edges[edge]);
    std::ranges::reverse(stretches);
    for (std::size_t k = 1; k < stretches.size(); ++k)
        stretches[k].stepsIn = isStep(draft, stretches[k - 1], stretches[k]);
    draft.stretches = std::move(stretches);
}

bool isLargeStep(const DraftFit& draft, double from, double to) {
    return isLargeEnough(draft, from, to, smallestStep);
}

bool creeps(const DraftFit& draft, const Stretch& stretch) {
    return isLargeEnough(draft, stretch.from, stretch.to, smallestCreep);
}

} // namespace nightjar::detection
