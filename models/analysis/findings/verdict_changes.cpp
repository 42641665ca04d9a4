#include "models/analysis/findings/verdict_changes.h"

#include "models/analysis/catalog.h"
#include "models/analysis/series.h"
#include "models/core/statistics.h"
#include "models/core/wording.h"
#include "models/readers/results/result_file.h"
#include "models/store/build_parts.h"

#include <algorithm>
#include <set>
#include <span>

namespace nightjar {
namespace {

constexpr QLatin1String recordedCommandCell("command");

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
        item.definition = broken->definition;
        item.after = broken->observed;
        if (const Result* good = item.episode.lastGood != nullptr ? item.episode.lastGood->find(cell) : nullptr)
            item.before = good->value(item.metric);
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

bool passedOnRetry(const Result& row) {
    return row.verdict == Verdict::Pass && !row.reasons.isEmpty() && row.reasons.first().startsWith(passedOnRetryText);
}

/// A test that often needs a second attempt is flaky, though no build shows it failing.
void addRetries(const BuildList& runs, const QString& cell, std::vector<Change>& changes) {
    std::vector<Streak> retries;
    const auto close = [&] {
        if (retries.size() >= fewestFlakes) {
            changes.push_back(flakinessIn(runs, cell, retries));
            changes.back().item.remark = passedOnRetryText + ", in " + counted(std::ssize(retries), "build");
        }
        retries.clear();
    };
    for (std::size_t i = 0; i < runs.size(); ++i) {
        if (!passedOnRetry(*runs[i]->find(cell)))
            continue;
        if (!retries.empty() && i - retries.back().end >= cleanRunsThatEndFlakiness)
            close();
        retries.push_back({i, i + 1});
    }
    close();
}

void addFailures(const BuildList& runs, const QString& cell, std::vector<Change>& changes) {
    RowFinder rows(cell);
    const auto streaks = streaksIn(runs, [&](const Build& build) {
        const Result* row = rows.in(build);
        return row != nullptr && row->verdict == Verdict::Fail;
    });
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

struct CellRuns {
    std::vector<std::size_t> places; ///< of the builds in which it ran
    std::size_t failures = 0;
    bool wasRetried = false;

    void add(std::size_t place, const Result& row) {
        if (row.verdict != Verdict::Skip)
            places.push_back(place);
        failures += row.verdict == Verdict::Fail ? 1 : 0;
        wasRetried |= passedOnRetry(row);
    }
};

QHash<QString, CellRuns> runsOfCells(const BuildList& builds, const CellCatalog& cells) {
    QHash<QString, CellRuns> runs;
    for (const QString& cell : cells.names())
        runs.insert(cell, {});
    std::vector<std::pair<qsizetype, CellRuns*>> ofRows;
    for (std::size_t place = 0; place < builds.size(); ++place) {
        const Build& build = *builds[place];
        if (place == 0 || !build.sharesRowsWith(*builds[place - 1])) {
            ofRows.clear();
            for (qsizetype index = 0; const Result& row : build.results) {
                for (const QString& cell : row.isWholeEntry() ? cells.cellsOfEntry(row.entry) : QStringList(row.cell)) {
                    if (const auto own = runs.find(cell); own != runs.end() && build.find(cell) == &row)
                        ofRows.emplace_back(index, &*own);
                }
                ++index;
            }
        }
        for (const auto& [index, own] : ofRows)
            own->add(place, build.results[index]);
    }
    return runs;
}

/// A program that crashes at its start, or a file of tests that cannot be loaded, has a row only then, under the name
/// with which its cells begin. Gives the builds in which those ran; none for any other cell.
std::set<std::size_t> runsOfMembers(const QString& cell, const CellRuns& own, const QStringList& sortedCells,
                                    const QHash<QString, CellRuns>& runs) {
    std::set<std::size_t> places;
    if (own.failures == 0 || own.failures < own.places.size())
        return places;
    for (auto other = std::ranges::upper_bound(sortedCells, cell);
         other != sortedCells.end() && other->startsWith(cell); ++other) {
        if (const auto member = runs.constFind(*other); QStringView(u"/:.").contains(other->at(cell.size())))
            places.insert(member->places.begin(), member->places.end());
    }
    return places;
}

/// A recorded command has no row of its own until it first fails. Gives the builds in which it passed without one.
std::set<std::size_t> unstatedPasses(const QString& cell, const CellRuns& own, const BuildList& builds) {
    std::set<std::size_t> places;
    for (std::size_t place = 0; own.failures > 0 && place < builds.size(); ++place) {
        if (passedWithoutRow(*builds[place], cell))
            places.insert(place);
    }
    return places;
}

/// The command's failure is then the finding, and its cells are not missing besides.
bool commandCrashedIn(const Build* build) {
    return build->results.size() == 1 && build->results.first().cell == recordedCommandCell &&
           build->results.first().verdict == Verdict::Fail;
}

/// In some lanes each build runs whichever cells it likes. For those, how many builds a cell is often left out of; else
/// 0.
std::size_t habitualAbsence(const QHash<QString, CellRuns>& runs, std::size_t buildCount) {
    constexpr std::size_t fewestOccasions = 4;
    constexpr std::size_t atLeastOneBuildIn = 8;
    constexpr double longish = 0.9;
    std::set<std::size_t> occasions;
    std::vector<double> lengths;
    for (const CellRuns& own : runs) {
        for (std::size_t i = 1; i < own.places.size(); ++i) {
            if (const std::size_t length = own.places[i] - own.places[i - 1] - 1; length > 0) {
                occasions.insert(own.places[i - 1]);
                lengths.push_back(static_cast<double>(length));
            }
        }
    }
    const bool isHabit = occasions.size() >= fewestOccasions && occasions.size() * atLeastOneBuildIn >= buildCount;
    return isHabit ? static_cast<std::size_t>(quantile(lengths, longish)) : 0;
}

/// Before its first run, a cell is not missing. Nor is one that comes and goes as the lane's cells do.
void addAbsences(const BuildList& builds, const QString& cell, std::span<const std::size_t> runs, std::size_t habit,
                 std::vector<Change>& changes) {
    constexpr std::size_t runsThatMakeItRegular = 10;
    std::size_t unbrokenSince = 0;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        const Streak streak{runs[i] + 1, i + 1 < runs.size() ? runs[i + 1] : builds.size()};
        if (streak.begin == streak.end)
            continue;
        const bool wasAlwaysThere = std::exchange(unbrokenSince, i + 1) == 0 && i + 1 >= runsThatMakeItRegular;
        if (!wasAlwaysThere && streak.end - streak.begin <= 2 * habit)
            continue;
        if (std::ranges::all_of(std::span(builds).subspan(streak.begin, streak.end - streak.begin), commandCrashedIn))
            continue;
        const Result* skipped = builds[streak.begin]->find(cell);
        const QString remark =
            skipped != nullptr ? (QStringList{"skipped"} + skipped->reasons).join(": ") : "not in the report";
        changes.push_back(
            {FindingKind::Missing, {.cell = cell, .episode = episodeOf(builds, streak), .remark = remark}});
    }
}

} // namespace

bool passedWithoutRow(const Build& build, const QString& cell) {
    return cell == recordedCommandCell && build.identifiers.contains(resultFormatKey) && build.find(cell) == nullptr &&
           !build.results.isEmpty() && build.cellCounts()[Verdict::Fail] == 0;
}

std::vector<Change> verdictChanges(const BuildList& ran, const Annotations& annotations) {
    const CellCatalog cells(ran);
    const QHash<QString, CellRuns> runs = runsOfCells(ran, cells);
    const std::size_t habit = habitualAbsence(runs, ran.size());
    QStringList sortedCells = cells.names();
    sortedCells.sort();
    std::vector<Change> changes;
    for (const QString& cell : cells.names()) {
        BuildList included;
        CellRuns own = runs.value(cell);
        const bool hasExclusions = std::ranges::count(annotations.exclusions, cell, &Exclusion::cell) > 0;
        if (hasExclusions) {
            std::ranges::copy_if(ran, std::back_inserter(included),
                                 [&](const Build* build) { return annotations.exclusionOf(*build, cell) == nullptr; });
            own = runsOfCells(included, cells).value(cell);
        }
        const BuildList& builds = hasExclusions ? included : ran;
        std::set<std::size_t> members =
            hasExclusions ? std::set<std::size_t>() : runsOfMembers(cell, own, sortedCells, runs);
        members.merge(unstatedPasses(cell, own, builds));
        if (members.empty()) {
            addAbsences(builds, cell, own.places, habit, changes);
        } else {
            members.insert(own.places.begin(), own.places.end());
            own.places.assign(members.begin(), members.end());
        }
        if (own.failures == 0 && !own.wasRetried)
            continue;
        BuildList present;
        for (const std::size_t place : own.places)
            present.push_back(builds[place]);
        const std::size_t before = changes.size();
        addFailures(present, cell, changes);
        if (own.wasRetried &&
            std::ranges::count(std::span(changes).subspan(before), FindingKind::Flaky, &Change::kind) == 0)
            addRetries(present, cell, changes);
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
