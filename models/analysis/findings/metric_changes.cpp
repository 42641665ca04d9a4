#include "models/analysis/findings/metric_changes.h"

#include "models/analysis/series.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace nightjar {
namespace {

/// From `first` until just before `recovered`, which may be the end of the series.
Episode episodeIn(const MetricSeries& series, std::size_t first, std::size_t recovered) {
    const BuildList& builds = series.builds;
    return {builds.at(first - 1), builds.at(first), builds.at(recovered - 1),
            recovered < builds.size() ? builds[recovered] : nullptr};
}

/// Where a later, confirmed level has given the change back; the series' size if none has.
std::size_t recoveryOf(const MetricSeries& series, std::size_t segment, double before, double after) {
    // What remains must be too small to be a finding, or lost in the two levels' noise; and at most half the change.
    constexpr double smallestReported = 0.02;
    constexpr double standardErrors = 2.5;
    const auto& segments = series.fit.segments;
    const auto length = [](const detection::Segment& of) { return static_cast<double>(of.last - of.first + 1); };
    for (const detection::Segment& later : std::span(segments).subspan(segment + 1)) {
        const double uncertainty =
            series.fit.noise * std::sqrt(1 / length(segments[segment > 0 ? segment - 1 : 0]) + 1 / length(later));
        const double tolerated = std::min(std::abs(after - before) / 2,
                                          std::max(smallestReported, standardErrors * uncertainty) * std::abs(before));
        const auto isBack = [&](double level) {
            return std::copysign(1.0, after - before) * (level - before) <= tolerated;
        };
        if (!later.provisional && isBack(later.endValue))
            return isBack(later.startValue) ? later.first : later.last;
    }
    return series.builds.size();
}

Change levelChange(const MetricSeries& series, std::size_t segment, std::size_t first, double before, double after) {
    const bool worse = isWorse(series.direction, after > before);
    const FindingKind kind = series.direction == Direction::Unchanged ? FindingKind::NumericDrift
                             : worse                                  ? FindingKind::Regression
                                                                      : FindingKind::Improvement;
    FindingItem item{series.cell, series.metric, before, after,
                     episodeIn(series, first, recoveryOf(series, segment, before, after))};
    const Result& row = *item.episode.firstSeen->find(series.cell);
    item.includesStartUp =
        (series.metric == stepTimeMetric || series.metric == "avg_step_time_ms") && stepTimeIncludesStartUp(row);
    for (const detection::Segment& later : std::span(series.fit.segments).subspan(segment + 1)) {
        if (!later.provisional && (later.stepsIn || later.creeps))
            item.latest = later.endValue;
    }
    return {kind, item};
}

void addLevelChanges(const MetricSeries& series, std::vector<Change>& changes) {
    const auto& segments = series.fit.segments;
    for (std::size_t i = 0; i < segments.size(); ++i) {
        const detection::Segment& segment = segments[i];
        if (segment.stepsIn && i > 0) {
            changes.push_back(levelChange(series, i, segment.first, segments[i - 1].endValue, segment.startValue));
            changes.back().item.provisional = segment.provisional;
        }
        if (segment.creeps && segment.last > segment.first) {
            Change creep = levelChange(series, i, segment.first + 1, segment.startValue, segment.endValue);
            creep.item.gradualUntil = series.builds.at(segment.last);
            if (creep.kind == FindingKind::Regression)
                creep.kind = FindingKind::Creep;
            changes.push_back(creep);
        }
    }
}

/// Whether a value that stood for `run` builds was constant, or only happened to repeat in a series that often changes.
bool wasConstant(std::size_t run, std::size_t builds, std::size_t changeCount) {
    constexpr double rareChanges = 0.2;
    constexpr double beyondChance = 0.01;
    if (changeCount == 1)
        return run >= 2;
    const double rateElsewhere = static_cast<double>(changeCount - 1) / static_cast<double>(builds - 1 - run);
    const double runsThisLongByChance =
        std::pow(1 - rateElsewhere, static_cast<double>(run - 1)) * static_cast<double>(changeCount);
    return run >= 3 && (changeCount <= 3 || rateElsewhere <= rareChanges || runsThisLongByChance < beyondChance);
}

void addExactChanges(const MetricSeries& series, std::vector<Change>& changes) {
    const std::vector<double>& values = series.values;
    std::vector<std::size_t> starts{0};
    for (std::size_t i = 1; i < values.size(); ++i) {
        if (values[i] != values[i - 1])
            starts.push_back(i);
    }
    const bool countsFaults = series.direction == Direction::Zero;
    std::set<std::size_t> recoveries;
    std::set<double> settledValues;
    for (std::size_t k = 1; k < starts.size(); ++k) {
        const std::size_t at = starts[k];
        const double before = values[at - 1];
        const bool counts = countsFaults ? before == 0 && values[at] > 0
                                         : wasConstant(at - starts[k - 1], values.size(), starts.size() - 1);
        if (!counts || recoveries.contains(at))
            continue;
        // A second drift is over too when the value from before the first comes back.
        settledValues.insert(before);
        const auto rest = std::span(values).subspan(at + 1);
        const auto isSettled = [&](double value) { return value != values[at] && settledValues.contains(value); };
        const std::size_t recovered = at + 1 + (std::ranges::find_if(rest, isSettled) - rest.begin());
        recoveries.insert(recovered);
        FindingItem item{series.cell, series.metric, before, values[at], episodeIn(series, at, recovered)};
        if (values.back() != values[at])
            item.latest = values.back();
        changes.push_back({countsFaults ? FindingKind::Regression : FindingKind::NumericDrift, item});
    }
}

} // namespace

std::vector<Change> changesIn(const MetricSeries& series) {
    std::vector<Change> changes;
    if (series.direction == Direction::Unchanged || series.direction == Direction::Zero)
        addExactChanges(series, changes);
    if (changes.empty())
        addLevelChanges(series, changes);
    for (Change& change : changes)
        change.item.direction = series.direction;
    return changes;
}

} // namespace nightjar
