#include "models/analysis/selector.h"

#include "models/analysis/versions.h"
#include "models/core/error.h"
#include "models/core/wording.h"

#include <QRegularExpression>

#include <algorithm>
#include <functional>

namespace nightjar {
namespace {

QStringList lanesOf(const History& history) {
    QStringList lanes;
    for (const Track& track : history.tracks())
        lanes << track.lane;
    lanes.removeDuplicates();
    return lanes;
}

struct SelectorRule {
    std::function<bool(const Build&)> matches;
    bool takesAll = false;
    bool byCommit = false;
};

SelectorRule parseRule(const QString& text) {
    static const QRegularExpression hexPrefix("^[0-9a-fA-F]{4,40}$");
    const QString version = text.section('=', 1);
    if (text == "latest")
        return {[](const Build&) { return true; }};
    if (text.startsWith("rocm="))
        return {[=](const Build& build) { return versionHasPrefix(build.stack.rocm, version); }, true};
    if (text.startsWith("torch="))
        return {[=](const Build& build) { return versionHasPrefix(build.stack.torch, version); }, true};
    if (hexPrefix.match(text).hasMatch())
        return {[=](const Build& build) { return build.headSha.startsWith(text, Qt::CaseInsensitive); }, false, true};
    if (const auto time = parseTimestamp(text)) {
        if (!text.contains(':'))
            return {[date = utcDate(*time)](const Build& build) { return utcDate(build.generatedAt) == date; }};
        return {[exact = *time](const Build& build) {
            return build.generatedAt == exact || std::chrono::floor<std::chrono::seconds>(build.generatedAt) == exact;
        }};
    }
    throw InputError("'" + text +
                     "' is no build selector; use latest, a date (2026-08-26), a commit prefix, rocm=VERSION or "
                     "torch=VERSION");
}

} // namespace

bool Filter::admits(const Build& build) const {
    const QDate date = utcDate(build.generatedAt);
    return build.track() == track && (rocm.isEmpty() || versionOf(build, VersionAxis::Rocm) == rocm) &&
           (torch.isEmpty() || versionOf(build, VersionAxis::Torch) == torch) && (!from.isValid() || date >= from) &&
           (!to.isValid() || date <= to);
}

bool Filter::admitsName(const QString& name) const {
    return std::ranges::all_of(text.split(' ', Qt::SkipEmptyParts),
                               [&](const QString& word) { return name.contains(word, Qt::CaseInsensitive); });
}

BuildList filterBuilds(const History& history, const Filter& filter) {
    BuildList builds = history.allBuilds();
    std::erase_if(builds, [&](const Build* build) { return !filter.admits(*build); });
    return builds;
}

BuildList requireLane(const History& history, const QString& lane) {
    BuildList builds = history.inLane(lane);
    if (!builds.empty())
        return builds;
    // With one project, its name need not be spelled out.
    QStringList ofProjects = lanesOf(history);
    ofProjects.removeIf([&](const QString& name) { return !name.endsWith('/' + lane); });
    if (ofProjects.size() == 1)
        return history.inLane(ofProjects.first());
    if (history.builds.empty())
        throw InputError("the database has no builds; import some with 'nightjar import PATH'");
    throw InputError("no builds in the lane '" + lane + "'; the lanes are: " + lanesOf(history).join(", "));
}

BuildList selectBuilds(const History& history, const QString& selector, const QString& defaultLane) {
    // A lane's name may itself hold colons, and a time does: the lane ends at the colon before a selector's start.
    static const QRegularExpression withLane(R"(^(?!\d{4}-\d\d-\d\d[T ])(.+?):(latest|\w+=.*|\d{4}-.*|[^:]*)$)");
    const auto split = withLane.match(selector);
    const QString lane = split.hasMatch() ? split.captured(1).toLower() : defaultLane;
    const QString text = split.hasMatch() ? split.captured(2) : selector;
    const SelectorRule rule = parseRule(text);

    const BuildList inLane = requireLane(history, lane);
    BuildList builds = inLane;
    std::erase_if(builds, [&](const Build* build) { return !rule.matches(*build); });
    if (builds.empty()) {
        throw InputError("no " + lane + " build matches '" + text + "'; that lane runs from " +
                         dateText(inLane.front()->generatedAt) + " to " + dateText(inLane.back()->generatedAt));
    }
    const auto otherCommit = [&](const Build* build) { return build->headSha != builds.back()->headSha; };
    if (rule.byCommit && std::ranges::any_of(builds, otherCommit))
        throw InputError("the prefix '" + text + "' matches several commits; give more digits");
    return rule.takesAll ? builds : BuildList{builds.back()};
}

QString selectorFor(const History& history, const Build& build) {
    const auto sameDay = std::ranges::count_if(history.builds, [&](const Build& other) {
        return other.lane == build.lane && utcDate(other.generatedAt) == utcDate(build.generatedAt);
    });
    return sameDay > 1 ? exactSelectorFor(build) : build.lane + ':' + dateText(build.generatedAt);
}

QString exactSelectorFor(const Build& build) {
    return build.lane + ':' + isoText(build.generatedAt);
}

} // namespace nightjar
