#include "models/analysis/profiles/stored_profiles.h"

#include "models/analysis/catalog.h"
#include "models/analysis/selector.h"
#include "models/core/error.h"
#include "models/core/wording.h"
#include "models/store/trace_store.h"

#include <QRegularExpression>

#include <algorithm>
#include <ranges>

namespace nightjar {
namespace {

const TraceCatalog& traceCatalogOf(const History& history) {
    static const TraceCatalog none;
    return history.traces ? *history.traces : none;
}

bool isTraceOf(const History& history, const Build& build, const TraceOwner& owner) {
    if (owner.time != build.generatedAt || !owner.subject.isEmpty())
        return false;
    // A lane is divided by machine on loading. Where two machines ran at one moment, the trace could be of either.
    const auto isOfLane = [&](const Build& other) {
        return other.generatedAt == owner.time && other.lane.section('@', 0, 0) == owner.lane;
    };
    return owner.lane == build.lane || (isOfLane(build) && std::ranges::count_if(history.builds, isOfLane) == 1);
}

std::optional<Timestamp> newestCapture(const History& history, const std::function<bool(const QString&)>& isSubject) {
    for (const StoredTrace& trace : traceCatalogOf(history).traces | std::views::reverse) {
        if (!trace.owner.subject.isEmpty() && isSubject(trace.owner.subject))
            return trace.owner.time;
    }
    return std::nullopt;
}

std::optional<Timestamp> captureInScope(const History& history, const Finding& finding, const ProfileScope& scope) {
    const std::vector<StoredTrace>& traces = traceCatalogOf(history).traces;
    for (const StoredTrace& after : traces | std::views::reverse) {
        if (!after.owner.isAfter || !finding.answersTo(after.owner.subject))
            continue;
        const auto isItsOtherSide = [&](const TraceOwner& before) {
            return !before.isAfter && before.subject == after.owner.subject && before.time == after.owner.time &&
                   (!scope.pairs || scope.pairs->contains(QStringList{before.label, after.owner.label}));
        };
        if (std::ranges::any_of(traces, isItsOtherSide, &StoredTrace::owner))
            return after.owner.time;
    }
    return std::nullopt;
}

struct TracedEnds {
    const Build* before = nullptr;
    const Build* after = nullptr;
    QString cell;
};

std::optional<TracedEnds> tracedEndsOf(const History& history, const Finding& finding, const QString& cell) {
    if (traceCatalogOf(history).traces.empty())
        return std::nullopt;
    for (const bool isOfWholeBuild : {false, true}) {
        for (const FindingItem& item : finding.items) {
            TracedEnds ends{item.episode.lastGood,
                            item.gradualUntil != nullptr ? item.gradualUntil : item.episode.firstSeen,
                            isOfWholeBuild ? QString() : item.cell};
            if ((cell.isEmpty() || cell == item.cell) && ends.before != nullptr && ends.after != nullptr &&
                tracedCells(history, *ends.before).contains(ends.cell) &&
                tracedCells(history, *ends.after).contains(ends.cell))
                return ends;
        }
    }
    return std::nullopt;
}

std::vector<Profile> profilesOfBuilds(const History& history, const BuildList& builds, const QString& cell) {
    std::vector<Profile> profiles;
    for (const Build* build : builds) {
        auto profile = profileOfBuild(history, *build, cell);
        if (!profile)
            return {};
        profiles.push_back(std::move(*profile));
    }
    return profiles;
}

std::vector<Profile> profilesCapturedAt(const History& history, std::optional<Timestamp> time) {
    std::vector<Profile> profiles;
    for (const bool isAfter : {false, true}) {
        const auto belongs = [&](const TraceOwner& owner) {
            return !owner.subject.isEmpty() && owner.time == time && owner.isAfter == isAfter;
        };
        const std::vector<StoredTrace>& traces = traceCatalogOf(history).traces;
        const auto first = std::ranges::find_if(traces, belongs, &StoredTrace::owner);
        auto profile = first != traces.end() ? traceCatalogOf(history).load(first->owner.label, belongs) : std::nullopt;
        if (!profile)
            return {};
        profiles.push_back(std::move(*profile));
    }
    return profiles;
}

} // namespace

QStringList tracedCells(const History& history, const Build& build) {
    QStringList cells;
    for (const StoredTrace& trace : traceCatalogOf(history).traces) {
        if (isTraceOf(history, build, trace.owner) && !cells.contains(trace.owner.cell))
            cells << trace.owner.cell;
    }
    return cells;
}

std::optional<Profile> profileOfBuild(const History& history, const Build& build, const QString& cell) {
    return traceCatalogOf(history).load(
        dotted({build.label(), build.commit.shortId(), cell}),
        [&](const TraceOwner& owner) { return owner.cell == cell && isTraceOf(history, build, owner); });
}

std::vector<Profile> selectProfiles(const History& history, const QStringList& selectors, const QString& lane,
                                    const QString& cell) {
    BuildList builds;
    QStringList shared;
    for (const QString& selector : selectors) {
        const BuildList named = selectBuilds(history, selector, lane, Repeats::All);
        const auto traced = std::ranges::find_if(
            named | std::views::reverse, [&](const Build* build) { return !tracedCells(history, *build).isEmpty(); });
        if (traced == named.rend())
            throw InputError(named.back()->label() + " has no trace; 'nightjar profile FILE --attach " + selector +
                             "' gives it one");
        const QStringList cells = tracedCells(history, **traced);
        shared = builds.empty() ? cells : shared;
        shared.removeIf([&](const QString& one) { return !cells.contains(one); });
        builds.push_back(*traced);
    }
    const QString chosen = !cell.isEmpty()      ? resolveCell(cellsOf(builds), cell)
                           : shared.size() == 1 ? shared.first()
                                                : QString();
    if (shared.isEmpty())
        throw InputError("these builds have no traces of the same cell");
    if (!shared.contains(chosen))
        throw InputError("name a cell that has traces with --cell: " + listed(shared.filter(QRegularExpression("."))) +
                         (shared.contains(QString()) ? "; or none, for the trace of the whole build" : ""));
    std::vector<Profile> profiles = profilesOfBuilds(history, builds, chosen);
    if (profiles.empty())
        throw InputError("their traces have just been removed");
    return profiles;
}

std::vector<Profile> capturedProfiles(const History& history, const std::function<bool(const QString&)>& isSubject) {
    return profilesCapturedAt(history, newestCapture(history, isSubject));
}

bool hasProfiles(const History& history, const Finding& finding, const ProfileScope& scope) {
    return captureInScope(history, finding, scope) || tracedEndsOf(history, finding, scope.cell);
}

std::vector<Profile> profilesOfFinding(const History& history, const Finding& finding, const ProfileScope& scope) {
    const auto ends = tracedEndsOf(history, finding, scope.cell);
    if (!ends || ends->cell.isEmpty() || scope.cell.isEmpty()) {
        if (auto captured = profilesCapturedAt(history, captureInScope(history, finding, scope)); !captured.empty())
            return captured;
    }
    return ends ? profilesOfBuilds(history, {ends->before, ends->after}, ends->cell) : std::vector<Profile>();
}

std::vector<Profile> profilesUpTo(const History& history, const Build& build, const QString& cell) {
    BuildList builds{&build};
    for (const Build* earlier : history.inLane(laneOf(build))) {
        if (earlier->place < build.place && tracedCells(history, *earlier).contains(cell))
            builds = {earlier, &build};
    }
    return profilesOfBuilds(history, builds, cell);
}

} // namespace nightjar
