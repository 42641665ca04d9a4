#include "models/report/finding_text.h"

#include "models/analysis/findings/grouping.h"
#include "models/analysis/statistics.h"
#include "models/analysis/versions.h"
#include "models/core/wording.h"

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

QString stackChangeText(const StackChange& change) {
    if (change.part.member == &Stack::baseImage)
        return "another image";
    // The local part of torch's version only repeats ROCm's, unless it is all that differs.
    const bool releasesDiffer = releaseOf(change.before) != releaseOf(change.after);
    return change.part.label + ' ' + (releasesDiffer ? releaseOf(change.before) : change.before) + " → " +
           (releasesDiffer ? releaseOf(change.after) : change.after);
}

QString differencesBetween(const Build& before, const Build& after) {
    const std::vector<StackChange> changes = stackChanges(before.stack, after.stack);
    const bool commitsKnown = !before.headSha.isEmpty() && !after.headSha.isEmpty();
    const bool commitMoved = commitsKnown && before.headSha != after.headSha;
    const QString range = before.shortSha() + "..." + after.shortSha();
    const auto statesVersions = [](const Stack& stack) { return !stack.rocm.isEmpty() && !stack.torch.isEmpty(); };
    const bool stackKnown = statesVersions(before.stack) && statesVersions(after.stack);
    if (changes.empty()) {
        if (!stackKnown) {
            return "A build does not state its versions, so whether the stack changed is unknown." +
                   (commitMoved ? " The commit did (" + range + ")." : QString());
        }
        if (!commitsKnown)
            return "The stack is the same; whether the commit changed is unknown.";
        return commitMoved ? "Only the commit changed (" + range + "); the stack is the same."
                           : QString("Nothing changed: the stack and the commit are the same.");
    }

    QStringList parts;
    QSet<QString> moved;
    for (const StackChange& change : changes) {
        parts << stackChangeText(change);
        if (releaseOf(change.before) != releaseOf(change.after))
            moved << change.part.key;
    }
    if (commitMoved)
        parts << "the commits " + range;
    return "Coincides with " + listed(parts) + (commitsKnown && !commitMoved ? ", on the same commit." : ".") +
           (moved.contains("rocm") && moved.contains("torch")
                ? " ROCm and torch moved together, so they cannot be separated."
                : "") +
           (stackKnown ? "" : " A build does not state its versions, so more may have changed.");
}

/// For the cells that the finding's own bracket does not fit.
QString widerBracketText(const Analysis& analysis, const Finding& finding) {
    ItemGroup unmeasured;
    ItemGroup neverGood;
    QSet<QString> seen;
    for (const FindingItem& item : finding.items) {
        if (item.episode.lastGood != finding.episode.lastGood && !seen.contains(item.cell)) {
            (item.episode.lastGood != nullptr ? unmeasured : neverGood).push_back(&item);
            seen.insert(item.cell);
        }
    }
    QStringList sentences;
    if (!unmeasured.empty()) {
        const auto lastGood = [](const FindingItem* item) { return item->episode.lastGood->generatedAt; };
        sentences << "In " + cellsText(analysis, unmeasured) + " it may be older: not measured after " +
                         dateText(lastGood(std::ranges::min(unmeasured, {}, lastGood))) + '.';
    }
    if (!neverGood.empty())
        sentences << "Never seen passing: " + cellsText(analysis, neverGood) + '.';
    return sentences.join(' ');
}

QString movedOnText(const Analysis& analysis, const Finding& finding) {
    if (finding.items.empty())
        return {};
    const FindingItem& lead = finding.items.front();
    const MetricInfo info = analysis.history->annotations.infoOf(lead.metric);
    return lead.latest ? "It has moved again since: " + analysis.shortName(lead.cell) + " is now at " +
                             valueText(info, lead.latest) +
                             (info.isFingerprint ? QString(".")
                                                 : " (" + changeText(info, lead.before, lead.latest) + " from before).")
                       : QString();
}

QString failedBeforeText(const Analysis& analysis, const Finding& finding) {
    if (finding.kind != FindingKind::Failure)
        return {};
    const QStringList cells = finding.cells();
    const FindingItem* latest = nullptr;
    for (const Finding& other : analysis.findings) {
        if (other.kind != FindingKind::Failure || other.lane() != finding.lane())
            continue;
        for (const FindingItem& item : other.items) {
            const Timestamp last = item.episode.lastSeen->generatedAt;
            if (last < finding.episode.firstSeen->generatedAt && cells.contains(item.cell) &&
                (latest == nullptr || last > latest->episode.lastSeen->generatedAt))
                latest = &item;
        }
    }
    return latest != nullptr ? "Before this, " + analysis.shortName(latest->cell) + " last failed on " +
                                   dateText(latest->episode.lastSeen->generatedAt) + '.'
                             : QString();
}

QString cellsRecoveredText(const Finding& finding) {
    QSet<QString> stillActive;
    for (const FindingItem& item : finding.items) {
        if (item.episode.isActive())
            stillActive << item.cell;
    }
    const qsizetype over = finding.cells().size() - stillActive.size();
    return over > 0 ? "It is over in " + counted(over, "other cell") + '.' : QString();
}

/// The newest build that measured what the finding is about, under any set-up.
QString notMeasuredText(const Analysis& analysis, const Finding& finding) {
    const BuildList lane = analysis.history->inLane(finding.lane());
    const auto measures = [&](const Build* build) {
        return std::ranges::any_of(finding.items, [&](const FindingItem& item) {
            const Result* row = build->find(item.cell);
            const bool aboutVerdict = finding.kind == FindingKind::Failure || finding.kind == FindingKind::Flaky;
            return row != nullptr && row->ran() && (aboutVerdict || row->value(item.metric));
        });
    };
    const Build* newest = finding.episode.lastSeen;
    for (const Build* build : lane)
        newest = build->generatedAt > newest->generatedAt && measures(build) ? build : newest;
    if (newest != finding.episode.lastSeen && finding.kind != FindingKind::Flaky) {
        return "Not measured comparably since " + dateText(finding.episode.lastSeen->generatedAt) +
               ": later runs have another set-up, failed, or are excluded.";
    }
    return newest != lane.back() ? "Not measured since " + dateText(newest->generatedAt) + '.' : QString();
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

QString whenText(const Finding& finding) {
    const Episode& episode = finding.episode;
    const QString first = dateText(episode.firstSeen->generatedAt);
    if (episode.lastGood == nullptr) {
        const QString never = finding.kind == FindingKind::Outage ? "nothing ran before it" : "never seen passing";
        return "First seen " + first + "; " + never + " in the " + finding.lane() + " lane" +
               (finding.kind != FindingKind::Outage && episode.recovered != nullptr ? " before that." : ".");
    }
    const QString lastGood = dateText(episode.lastGood->generatedAt);
    if (const Build* until = finding.gradualUntil())
        return "Gradually, from about " + lastGood + " to " + dateText(until->generatedAt) + '.';
    if (const int days = daysBetween(episode.lastGood->generatedAt, episode.firstSeen->generatedAt); days > 0)
        return "Between " + lastGood + " and " + first + ", " + counted(days, "day") + " unobserved.";
    const bool aboutRunning = finding.kind == FindingKind::Missing || finding.kind == FindingKind::Outage;
    const QString before = aboutRunning                               ? "; last ran "
                           : finding.kind == FindingKind::Improvement ? "; the build before is "
                                                                      : "; last good ";
    return "First seen " + first + before + lastGood + '.';
}

QString coincidenceText(const Analysis& analysis, const Finding& finding) {
    const Episode& episode = finding.episode;
    if (finding.isMissingNights())
        return {};
    if (finding.reference != nullptr)
        return "The reference is " + finding.reference->label() + ", where it passed. " +
               differencesBetween(*finding.reference, *episode.firstSeen);
    if (episode.lastGood == nullptr)
        return {};
    const Build* until = finding.gradualUntil();
    if (until == nullptr)
        return differencesBetween(*episode.lastGood, *episode.firstSeen);
    BuildList during = analysis.history->inLane(finding.lane());
    std::erase_if(during, [&](const Build* build) {
        return build->generatedAt < episode.lastGood->generatedAt || build->generatedAt > until->generatedAt;
    });
    // Comparing the two ends would hide what came and went between them.
    if (const auto stackMoves = std::ssize(stackSpans(during)) - 1; stackMoves > 1)
        return "ROCm or torch changed " + counted(stackMoves, "time") + " within that span.";
    return differencesBetween(*episode.lastGood, *until);
}

QString statusText(const Analysis& analysis, const Finding& finding) {
    const Episode& episode = finding.episode;
    if (finding.isMissingNights())
        return {};
    if (!finding.isActive()) {
        const Build* lead = finding.items.empty() ? episode.recovered : finding.items.front().episode.recovered;
        return capitalised(activityText(finding)) + " by " + dateText(lead->generatedAt) +
               (lead == episode.recovered
                    ? "."
                    : ", and in every cell and metric by " + dateText(episode.recovered->generatedAt) + '.');
    }

    QStringList sentences;
    if (finding.isProvisional())
        sentences << "Provisional: it may be a spike, and later nights will confirm or withdraw it.";
    if (finding.kind != FindingKind::Outage && finding.kind != FindingKind::Missing)
        sentences << notMeasuredText(analysis, finding);
    sentences << movedOnText(analysis, finding) << cellsRecoveredText(finding);
    if (finding.triage.state == TriageState::Fixed)
        sentences << "It is marked fixed, but was still seen on " + dateText(episode.lastSeen->generatedAt) + '.';
    sentences.removeAll(QString());
    return sentences.join(' ');
}

QString caveatText(const Finding& finding) {
    if (finding.items.empty() || !finding.items.front().includesStartUp)
        return {};
    const FindingItem& lead = finding.items.front();
    const auto p50 = lead.episode.firstSeen->find(lead.cell)->value(medianStepTimeMetric);
    return "This mean includes start-up, so steady steps need not have changed" +
           (p50 ? "; step_time_p50 shows those (" + valueText(medianStepTimeMetric, p50) + " in " + entryOf(lead.cell) +
                      ")."
                : QString("."));
}

QStringList sentencesOf(const Analysis& analysis, const Finding& finding) {
    QStringList sentences = QStringList{whenText(finding), widerBracketText(analysis, finding),
                                        statusText(analysis, finding), coincidenceText(analysis, finding)} +
                            finding.evidence;
    sentences << failedBeforeText(analysis, finding) << caveatText(finding);
    sentences.removeAll(QString());
    return sentences;
}

QString activityText(const Finding& finding) {
    if (finding.isActive())
        return finding.isProvisional() ? "provisional" : "active";
    if (finding.isMissingNights())
        return "past";
    return finding.kind == FindingKind::Improvement ? "reverted" : "recovered";
}

} // namespace nightjar
