#include "models/report/lane_health.h"

#include "models/analysis/statistics.h"
#include "models/core/wording.h"

#include <algorithm>

namespace nightjar {
namespace {

QString ageText(const Build& build, Timestamp today) {
    const qint64 days = utcDate(build.generatedAt).daysTo(utcDate(today));
    if (days < 0)
        return "dated in the future";
    return days == 0 ? "today" : days == 1 ? "yesterday" : counted(days, "day") + " ago";
}

LaneHealth healthOf(const Analysis& analysis, const Build& newest, Timestamp today) {
    LaneHealth health{&newest, {}, {}, {}};
    std::map<FindingKind, int> open;
    int triaged = 0;
    for (const Finding& finding : analysis.findings) {
        if (finding.lane() == newest.lane && finding.isActive() && finding.kind != FindingKind::Improvement)
            ++(finding.triage.state == TriageState::Open ? open[finding.kind] : triaged);
    }
    QStringList problems;
    for (const auto& [kind, count] : open) {
        const bool isAdjective = kind == FindingKind::Flaky || kind == FindingKind::Missing;
        problems << counted(count, kindText(kind) + (isAdjective ? "-cell finding" : ""));
    }
    if (!open.empty())
        health.worstOpen = open.begin()->first;

    const BuildStatus status = newest.status();
    const QString verdicts = status == BuildStatus::Broken ? "nothing ran" : newest.cellCounts().text();
    health.headline = capitalised(newest.label()) + ": " + verdicts;
    if (!analysis.isPending)
        health.headline += problems.isEmpty() ? QString(", and no open findings") : "; open: " + listed(problems);
    if (triaged > 0)
        health.headline += "; " + QString::number(triaged) + " triaged and still active";
    health.detail = dotted({"The lane's newest build, " + ageText(newest, today), newest.stack.label(),
                            newest.headSha.isEmpty() ? QString() : "commit " + newest.shortSha()});
    health.staleness = stalenessText(analysis.history->inLane(newest.lane), today);
    return health;
}

} // namespace

QString stalenessText(const BuildList& lane, Timestamp today) {
    constexpr std::size_t recentBuilds = 15;
    constexpr double overdue = 2.5; // one lost night is no news
    std::vector<double> spacings;
    for (std::size_t i = std::max(lane.size(), recentBuilds + 1) - recentBuilds; i < lane.size(); ++i)
        spacings.push_back(daysSinceEpoch(lane[i]->generatedAt) - daysSinceEpoch(lane[i - 1]->generatedAt));
    const double usual = spacings.empty() ? 1 : std::max(1.0, median(spacings));
    if (lane.empty() || daysSinceEpoch(today) - daysSinceEpoch(lane.back()->generatedAt) <= overdue * usual)
        return {};
    return "Stale: the newest " + lane.back()->lane + " night is from " + ageText(*lane.back(), today) +
           ", so this says nothing about today.";
}

std::vector<LaneHealth> laneHealth(const Analysis& analysis, Timestamp today) {
    std::vector<LaneHealth> lanes;
    for (const Track& track : analysis.history->tracks()) {
        if (track.lane != localLane)
            lanes.push_back(healthOf(analysis, *analysis.history->inLane(track.lane).back(), today));
    }
    return lanes;
}

} // namespace nightjar
