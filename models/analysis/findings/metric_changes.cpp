#include "models/analysis/findings/metric_changes.h"

#include "models/core/statistics.h"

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

FindingKind kindOfMove(Direction better, bool rose) {
    if (better == Direction::Unchanged || better == Direction::None)
        return better == Direction::None ? FindingKind::Change : FindingKind::NumericDrift;
    return isWorse(better == Direction::Zero ? Direction::Lower : better, rose) ? FindingKind::Regression
                                                                                : FindingKind::Improvement;
}

Change levelChange(const MetricSeries& series, std::size_t segment, std::size_t first, double before, double after) {

    FindingItem item{series.cell, series.metric, before, after,
                     episodeIn(series, first, recoveryOf(series, segment, before, after))};
    item.includesStartUp = item.episode.firstSeen->find(series.cell)->metric(series.metric).includesStartUp;
    for (const detection::Segment& later : std::span(series.fit.segments).subspan(segment + 1)) {
        if (!later.provisional && (later.stepsIn || later.creeps))
            item.latest = later.endValue;
    }
    return {kindOfMove(series.direction(), after > before), item};
}

/// Whether the step into this segment only ends a short spell, which is one finding already.
bool endsShortSpell(const MetricSeries& series, std::size_t segment) {
    constexpr int longestSpell = 10;
    constexpr double sameLevel = 0.02;
    const auto& segments = series.fit.segments;
    if (segment < 2 || !segments[segment - 1].stepsIn)
        return false;
    const detection::Segment& usual = segments[segment - 2];
    const detection::Segment& spell = segments[segment - 1];
    const int nights = spell.last - spell.first + 1;
    const double off = std::abs(segments[segment].startValue - usual.endValue);
    return nights <= longestSpell && nights <= usual.last + 1 &&
           off <= std::max(sameLevel, series.fit.noise) * std::abs(usual.endValue) &&
           off <= std::abs(spell.startValue - usual.endValue) / 2;
}

void addLevelChanges(const MetricSeries& series, std::vector<Change>& changes) {
    const auto& segments = series.fit.segments;
    for (std::size_t i = 0; i < segments.size(); ++i) {
        const detection::Segment& segment = segments[i];
        if (segment.stepsIn && i > 0 && !endsShortSpell(series, i)) {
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

void addAlternations(const MetricSeries& series, std::vector<Change>& changes) {
    for (const detection::Alternation& spell : series.fit.alternations) {
        const auto first = static_cast<std::size_t>(std::max(1, spell.first));
        const std::size_t end = spell.isOver ? static_cast<std::size_t>(spell.last) + 1 : series.builds.size();
        changes.push_back({FindingKind::Unstable,
                           {.cell = series.cell,
                            .metric = series.metric,
                            .before = spell.usual,
                            .after = spell.other,
                            .episode = episodeIn(series, first, end),
                            .provisional = spell.provisional}});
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

/// A value that wobbles in its last digits is as good as constant. Each is replaced by the first of its level.
std::vector<double> withoutWobble(const MetricSeries& series) {
    constexpr double wobblesToAJump = 12;
    constexpr double widestWobble = 0.02; // a wider one is noise, which is the detector's
    std::vector<double> values = series.values;
    if (series.definition->isFingerprint() || !wobbles(values))
        return values;
    std::vector<double> moves;
    for (std::size_t i = 1; i < values.size(); ++i) {
        if (values[i] != values[i - 1])
            moves.push_back(std::abs(values[i] - values[i - 1]));
    }
    // From the lower quartile, so that a value that has become wild does not widen it.
    const double tolerance = 2 * wobblesToAJump * quantile(moves, 0.25);
    const auto settled = std::ranges::adjacent_find(values, std::not_equal_to()) - values.begin();
    if (tolerance > widestWobble * std::abs(values.front()) || settled > std::ssize(values) / 4 + 2)
        return values;
    std::vector<double> levels;
    for (double& value : values) {
        const auto level =
            std::ranges::find_if(levels, [&](double known) { return std::abs(value - known) <= tolerance; });
        value = level != levels.end() ? *level : levels.emplace_back(value);
    }
    return values;
}

void addDrift(const MetricSeries& series, std::vector<Change>& changes) {
    const std::vector<double> values = withoutWobble(series);
    std::vector<std::size_t> starts{0};
    for (std::size_t i = 1; i < values.size(); ++i) {
        if (values[i] != values[i - 1])
            starts.push_back(i);
    }
    std::set<std::size_t> recoveries;
    std::set<double> settledValues;
    for (std::size_t k = 1; k < starts.size(); ++k) {
        const std::size_t at = starts[k];
        if (!wasConstant(at - starts[k - 1], values.size(), starts.size() - 1) || recoveries.contains(at))
            continue;
        // A second drift is over too when the value from before the first comes back.
        settledValues.insert(values[at - 1]);
        const auto rest = std::span(values).subspan(at + 1);
        const auto isSettled = [&](double value) { return value != values[at] && settledValues.contains(value); };
        const std::size_t recovered = at + 1 + (std::ranges::find_if(rest, isSettled) - rest.begin());
        recoveries.insert(recovered);
        FindingItem item{series.cell, series.metric, series.values[at - 1], series.values[at],
                         episodeIn(series, at, recovered)};
        if (values.back() != values[at])
            item.latest = series.values.back();
        changes.push_back({FindingKind::NumericDrift, item});
    }
}

/// A count of faults that leaves zero or a constant, or rises beyond what chance makes of its recent counts.
void addGrowth(const MetricSeries& series, std::vector<Change>& changes) {
    constexpr std::size_t recentNights = 20;
    constexpr double sigmas = 4;
    const std::vector<double>& values = series.values;
    std::vector<double> usual;
    for (std::size_t at = 0; at < values.size(); ++at) {
        if (!usual.empty()) {
            const auto [least, most] = std::ranges::minmax(std::span(usual).last(std::min(usual.size(), recentNights)));
            const bool isSteady = least == most && (most == 0 || usual.size() > 2);
            const double ceiling = isSteady ? most : most + std::max(sigmas * std::sqrt(std::abs(most)), most - least);
            const auto isBack = [&](double value) { return value <= ceiling; };
            if (!isBack(values[at])) {
                const std::size_t recovered =
                    std::ranges::find_if(values.begin() + static_cast<std::ptrdiff_t>(at), values.end(), isBack) -
                    values.begin();
                FindingItem item{series.cell, series.metric,
                                 series.builds[at - 1]->find(series.cell)->value(series.metric), values[at],
                                 episodeIn(series, at, recovered)};
                if (values.back() != values[at])
                    item.latest = values.back();
                changes.push_back({FindingKind::Regression, item});
                at = recovered - 1;
                continue;
            }
        }
        usual.push_back(values[at]);
    }
}

} // namespace

std::vector<Change> changesIn(const MetricSeries& series) {
    std::vector<Change> changes;
    if (series.direction() == Direction::Unchanged)
        addDrift(series, changes);
    else if (series.direction() == Direction::Zero)
        addGrowth(series, changes);
    if (changes.empty()) {
        addLevelChanges(series, changes);
        addAlternations(series, changes);
    }
    for (Change& change : changes)
        change.item.definition = series.definition;
    return changes;
}

} // namespace nightjar
