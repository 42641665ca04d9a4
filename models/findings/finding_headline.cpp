#include "models/findings/finding_headline.h"

#include "models/analysis/statistics.h"
#include "models/domain/wording.h"
#include "models/findings/grouping.h"

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

QString fromToText(const MetricInfo& info, const FindingItem& item) {
    return valueText(MetricInfo{{}, info.direction}, item.before) + " → " + valueText(info, item.after);
}

QString percentRangeText(const ItemGroup& group) {
    std::vector<double> sizes;
    for (const FindingItem* item : group)
        sizes.push_back(std::abs(item->changePercent().value_or(0)));
    const QString least = percentText(std::ranges::min(sizes)).mid(1);
    const QString most = percentText(std::ranges::max(sizes)).mid(1);
    return least == most ? most : least.chopped(1) + "–" + most;
}

/// "tokens_per_sec fell 16% in inference_offline (3,990 → 3,347 tokens/s)"
QString metricClause(const Analysis& analysis, const ItemGroup& group) {
    const FindingItem& lead = *group.front();
    const MetricInfo info = analysis.history->annotations.infoOf(lead.metric);
    const QString where = " in " + cellsText(analysis, group);
    if (info.isFingerprint)
        return lead.metric + " changed" + where + (group.size() == 1 ? " (" + fromToText(info, lead) + ')' : QString());
    if (!info.isNoisy() || !lead.changePercent()) {
        if (group.size() == 1)
            return lead.metric + " changed" + where + " (" + fromToText(info, lead) + ", " +
                   changeText(info, lead.before, lead.after) + ')';
        const auto size = [](const FindingItem* item) {
            return std::abs(item->after.value_or(0) - item->before.value_or(0));
        };
        const auto [least, most] = std::ranges::minmax(group, {}, size);
        return lead.metric + " changed" + where + ", by " +
               (size(least) == size(most) ? QString() : "between " + differenceText(size(least)).mid(1) + " and ") +
               differenceText(size(most)).mid(1);
    }
    const bool rose = lead.after > lead.before;
    const QString verb =
        lead.gradualUntil != nullptr ? (rose ? " crept up " : " crept down ") : (rose ? " rose " : " fell ");
    return lead.metric + (lead.includesStartUp ? " (includes start-up)" : "") + verb + percentRangeText(group) + where +
           (group.size() == 1 ? " (" + fromToText(info, lead) + ')' : QString());
}

QString metricHeadline(const Analysis& analysis, const std::vector<ItemGroup>& groups) {
    constexpr std::size_t mostClauses = 2;
    QStringList clauses;
    qsizetype furtherCells = 0;
    for (const ItemGroup& group : groups) {
        if (clauses.size() < static_cast<qsizetype>(mostClauses))
            clauses << metricClause(analysis, group);
        else
            furtherCells += std::ssize(group);
    }
    if (furtherCells > 0)
        clauses << "other metrics moved in " + counted(furtherCells, "more cell");
    return clauses.join("; ");
}

QString verdictHeadline(const Analysis& analysis, const Finding& finding, const std::vector<ItemGroup>& groups) {
    ItemGroup all;
    for (const ItemGroup& group : groups)
        all.insert(all.end(), group.begin(), group.end());
    const bool one = all.size() == 1;
    QString verb = " went missing";
    if (finding.kind == FindingKind::Failure)
        verb = !finding.isActive() ? " failed" : one ? " fails" : " fail";
    else if (finding.kind == FindingKind::Flaky)
        verb = finding.isActive() ? (one ? " is flaky" : " are flaky") : (one ? " was flaky" : " were flaky");
    const QString& remark = all.front()->remark;
    const bool sameRemark = std::ranges::all_of(all, [&](const FindingItem* item) { return item->remark == remark; });
    return cellsText(analysis, all) + verb + (sameRemark && !remark.isEmpty() ? ": " + abridged(remark) : QString());
}

} // namespace

QString cellsText(const Analysis& analysis, const ItemGroup& group) {
    if (group.size() > 2)
        return counted(std::ssize(group), "cell");
    QStringList names;
    for (const FindingItem* item : group)
        names << analysis.shortName(item->cell);
    return listed(names);
}

QString headlineOf(const Analysis& analysis, const Finding& finding) {
    const Episode& episode = finding.episode;
    if (finding.kind == FindingKind::Outage) {
        const QString reason = episode.firstSeen->outageReasons().value(0);
        return "Nothing ran in the " + finding.lane() + " lane" +
               (reason.isEmpty() ? QString() : ": " + abridged(reason));
    }
    if (finding.isMissingNights()) {
        return "No " + finding.lane() + " report for " +
               counted(daysBetween(episode.lastGood->generatedAt, episode.firstSeen->generatedAt), "night");
    }
    const bool aboutVerdicts = finding.kind == FindingKind::Failure || finding.kind == FindingKind::Flaky ||
                               finding.kind == FindingKind::Missing;
    return aboutVerdicts ? verdictHeadline(analysis, finding, leadItems(finding))
                         : metricHeadline(analysis, leadItems(finding));
}

QString changeText(const MetricInfo& info, std::optional<double> before, std::optional<double> after) {
    if (!before || !after)
        return {};
    if (const auto percent = percentChange(before, after); percent && info.isNoisy())
        return percentText(*percent);
    if (info.isFingerprint)
        return before == after ? "same" : "differs";
    return differenceText(*after - *before);
}

} // namespace nightjar
