#include "models/analysis/findings/verdict_changes.h"

#include "models/analysis/catalog.h"
#include "models/analysis/series.h"

#include <algorithm>
#include <span>

namespace nightjar {
namespace {

/// Consecutive builds for which something holds, as indices: [begin, end).
struct Streak {
    std::size_t begin = 0;
    std::size_t end = 0;
};

template <typename Predicate>
std::vector<Streak> streaksIn(const BuildList& builds, Predicate holds) {
    std::vector<Streak> streaks;
    for (std::size_t i = 0; i < builds.size(); ++i) {
        if (!holds(*builds[i]))
            continue;
        if (streaks.empty() || streaks.back().end != i)
            streaks.push_back({i, i});
        ++streaks.back().end;
    }
    return streaks;
}

Episode episodeOf(const BuildList& builds, Streak streak) {
    return {streak.begin > 0 ? builds[streak.begin - 1] : nullptr, builds[streak.begin], builds[streak.end - 1],
            streak.end < builds.size() ? builds[streak.end] : nullptr};
}

Change failureIn(const BuildList& runs, const QString& cell, Streak streak) {
    FindingItem item{.cell = cell, .episode = episodeOf(runs, streak)};
    const Result& row = *item.episode.firstSeen->find(cell);
    item.remark = row.explanations().join("; ");
    const auto broken = std::ranges::find_if_not(row.bounds, &Bound::holds);
    if (broken != row.bounds.end()) {
        item.metric = broken->metric;
        item.after = broken->observed;
        if (item.episode.lastGood != nullptr)
            item.before = item.episode.lastGood->find(cell)->value(item.metric);
        if (!item.before && broken->policy == "equal")
            item.before = broken->limit;
    }
    return {FindingKind::Failure, item};
}

/// A cell is flaky once it has failed briefly three times, never with many clean runs between.
constexpr std::size_t fewestFlakes = 3;
constexpr std::size_t longestFlake = 3;
constexpr std::size_t cleanRunsThatEndFlakiness = 14;

Change flakinessIn(const BuildList& runs, const QString& cell, std::span<const Streak> flakes) {
    const Streak whole{flakes.front().begin, flakes.back().end};
    std::size_t failures = 0;
    for (const Streak& flake : flakes)
        failures += flake.end - flake.begin;
    FindingItem item{.cell = cell, .episode = episodeOf(runs, whole)};
    if (runs.size() - whole.end < cleanRunsThatEndFlakiness)
        item.episode.recovered = nullptr;
    const std::size_t until = item.episode.isActive() ? runs.size() : whole.end;
    item.remark = QString("failed in %1 of %2 builds, on %3 separate occasions")
                      .arg(failures)
                      .arg(until - whole.begin)
                      .arg(flakes.size());
    return {FindingKind::Flaky, item};
}

void addFailures(const BuildList& runs, const QString& cell, std::vector<Change>& changes) {
    RowFinder rows(cell);
    const auto streaks = streaksIn(runs, [&](const Build& build) { return rows.in(build)->verdict == Verdict::Fail; });
    const auto isBrief = [](Streak streak) { return streak.end - streak.begin <= longestFlake; };
    for (std::size_t first = 0; first < streaks.size();) {
        std::size_t end = first;
        while (end < streaks.size() && isBrief(streaks[end]) &&
               (end == first || streaks[end].begin - streaks[end - 1].end < cleanRunsThatEndFlakiness))
            ++end;
        if (end - first >= fewestFlakes) {
            changes.push_back(flakinessIn(runs, cell, std::span(streaks).subspan(first, end - first)));
            first = end;
        } else {
            changes.push_back(failureIn(runs, cell, streaks[first++]));
        }
    }
}

} // namespace

std::vector<Change> verdictChanges(const BuildList& ran, const Annotations& annotations) {
    std::vector<Change> changes;
    for (const QString& cell : cellsOf(ran)) {
        RowFinder rows(cell);
        const auto isAbsent = [&](const Build& build) {
            const Result* row = rows.in(build);
            return row == nullptr || row->verdict == Verdict::Skip;
        };
        BuildList counted = ran;
        std::erase_if(counted, [&](const Build* build) { return annotations.exclusionOf(*build, cell) != nullptr; });
        for (const Streak streak : streaksIn(counted, isAbsent)) {
            // Before its first run, a cell is not missing.
            if (streak.begin == 0)
                continue;
            const Result* skipped = counted[streak.begin]->find(cell);
            const QString remark =
                skipped != nullptr ? (QStringList{"skipped"} + skipped->reasons).join(": ") : "not in the report";
            changes.push_back(
                {FindingKind::Missing, {.cell = cell, .episode = episodeOf(counted, streak), .remark = remark}});
        }
        std::erase_if(counted, [&](const Build* build) { return isAbsent(*build); });
        addFailures(counted, cell, changes);
    }
    return changes;
}

std::vector<Finding> outages(const BuildList& lane) {
    std::vector<Finding> found;
    for (const Streak streak :
         streaksIn(lane, [](const Build& build) { return build.status() == BuildStatus::Broken; }))
        found.push_back({.kind = FindingKind::Outage, .episode = episodeOf(lane, streak)});
    return found;
}

std::vector<Finding> missingNights(const BuildList& lane) {
    // Only a lane with a rhythm can miss a night, and a gap that it often has, such as a weekend, is part of it.
    constexpr std::size_t fewestForRhythm = 5;
    constexpr double habitualShare = 0.88;
    constexpr double beyondHabitDays = 0.75;
    if (lane.size() < fewestForRhythm)
        return {};
    const std::vector<double> spacings = spacingsInDays(lane);
    std::vector<double> sorted = spacings;
    std::ranges::sort(sorted);
    const double habitual = sorted.at(static_cast<std::size_t>(habitualShare * static_cast<double>(sorted.size() - 1)));
    const std::vector<bool> gaps = followsGap(lane);
    std::vector<Finding> found;
    for (std::size_t i = 1; i < lane.size(); ++i) {
        if (gaps[i] && spacings[i - 1] > habitual + beyondHabitDays)
            found.push_back({.kind = FindingKind::Missing, .episode = {lane[i - 1], lane[i], lane[i], lane[i]}});
    }
    return found;
}

} // namespace nightjar
