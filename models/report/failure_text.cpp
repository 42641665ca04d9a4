#include "models/report/failure_text.h"

#include "models/core/statistics.h"
#include "models/core/wording.h"
#include "models/report/short_text.h"

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

constexpr std::ptrdiff_t recentBuilds = 30;

bool ranSameCodeAndStack(const Build* passing, const Build& failing) {
    return passing != nullptr && !failing.commit.id.isEmpty() && passing->commit.id == failing.commit.id &&
           passing->properties == failing.properties;
}

const Result& failingRowOf(const Finding& finding) {
    const FindingItem& lead = finding.items.front();
    return *lead.episode.firstSeen->find(lead.cell);
}

/// The builds up to `last` in which the cell ran, newest first.
std::vector<const Result*> recentRows(const BuildList& lane, const QString& cell, const Build& last) {
    std::vector<const Result*> rows;
    const auto end = std::ranges::upper_bound(lane, last.place, {}, &Build::place);
    for (auto build = std::make_reverse_iterator(end); build != lane.rend() && std::ssize(rows) < recentBuilds;
         ++build) {
        if (const Result* row = (*build)->find(cell); row != nullptr && row->ran())
            rows.push_back(row);
    }
    return rows;
}

QString unusualText(const Result& failing, const std::vector<const Result*>& earlier) {
    constexpr double leastFactor = 2;
    QString text;
    std::pair<bool, double> strongest{false, 0};
    for (const auto& [metric, value] : failing.measurements) {
        std::vector<double> usual;
        for (const Result* row : earlier) {
            if (const auto other = row->value(metric.name); other && row->verdict != Verdict::Fail)
                usual.push_back(*other);
        }
        const double level = usual.size() > 1 ? median(usual) : 0;
        const bool isTime = metric.role == Role::Timing || metric.name == "test_time";
        if (!(metric.isNoisy() || isTime) || !std::isfinite(value) || value <= 0 || level <= 0)
            continue;
        // The cell's own values say more than those of its whole entry.
        const std::pair strength{!metric.isOfEntry, std::max(value / level, level / value)};
        if (strength.second >= leastFactor && strength > strongest) {
            strongest = strength;
            text = QString("Unusual in that build: %1 was %2, against about %3 in %4 before it.")
                       .arg(labelOf(metric), readableText(metric, value, value), readableText(metric, level, value),
                            counted(std::ssize(usual), "good build"));
        }
    }
    return text;
}

QString failureRateText(const Analysis& analysis, const Finding& finding, const BuildList& lane) {
    const QString& cell = finding.items.front().cell;
    const auto rows = recentRows(lane, cell, finding.isActive() ? *lane.back() : *finding.episode.recovered);
    const auto failures = std::ranges::count(rows, Verdict::Fail, &Result::verdict);
    return rows.size() < 2 || failures == 0
               ? QString()
               : QString("%1 failed in %2 of its last %3 builds%4.")
                     .arg(finding.cells().size() > 1 ? analysis.shortName(cell) : "It")
                     .arg(failures)
                     .arg(rows.size())
                     .arg(finding.isActive() || finding.episode.recovered == lane.back() ? "" : " up to then");
}

QString flakeText(const Finding& finding) {
    const Episode& episode = finding.items.front().episode;
    if (looksLikeFlake(finding))
        return "It looks like a flake: the same commit passed before and after it, on the same stack.";
    if (ranSameCodeAndStack(episode.recovered, *episode.lastSeen))
        return "It may be a flake: the same commit passed afterwards, on the same stack.";
    return ranSameCodeAndStack(episode.lastGood, *episode.firstSeen) && episode.firstSeen == episode.lastSeen
               ? "It may be a flake: the same commit passed just before, on the same stack."
               : QString();
}

QString otherFailuresText(const Analysis& analysis, const Finding& finding) {
    QStringList others;
    for (const Finding& other : analysis.findings) {
        if (&other != &finding && areRelatedFailures(finding, other))
            others << analysis.shortName(other.items.front().cell) + " on " + dateText(other.since());
    }
    return others.isEmpty() ? QString() : "The same entry also failed nearby: " + listedBriefly(others) + '.';
}

} // namespace

bool looksLikeFlake(const Finding& finding) {
    if (finding.kind != FindingKind::Failure || finding.items.empty())
        return false;
    const Episode& episode = finding.items.front().episode;
    return ranSameCodeAndStack(episode.lastGood, *episode.firstSeen) &&
           ranSameCodeAndStack(episode.recovered, *episode.firstSeen);
}

bool areRelatedFailures(const Finding& first, const Finding& second) {
    constexpr std::chrono::days furthestApart(14);
    const auto isFailure = [](const Finding& one) { return one.kind == FindingKind::Failure && !one.items.empty(); };
    return isFailure(first) && isFailure(second) && abs(first.since() - second.since()) <= furthestApart &&
           first.lane == second.lane && failingRowOf(first).entry == failingRowOf(second).entry;
}

QStringList failureSentences(const Analysis& analysis, const Finding& finding) {
    if (finding.kind != FindingKind::Failure || finding.items.empty() || analysis.lanes[finding.lane]->ran.empty())
        return {};
    const BuildList& lane = analysis.lanes[finding.lane]->ran;
    const FindingItem& lead = finding.items.front();
    // A broken bound has already said what was unusual.
    const QString unusual =
        lead.metric.isEmpty() ? unusualText(failingRowOf(finding), recentRows(lane, lead.cell, *lead.episode.firstSeen))
                              : QString();
    return {unusual, failureRateText(analysis, finding, lane), flakeText(finding),
            otherFailuresText(analysis, finding)};
}

} // namespace nightjar
