#include "models/report/finding_summary.h"

#include "models/core/wording.h"
#include "models/experiments/symptom.h"
#include "models/report/bisection_report.h"
#include "models/report/factor_report.h"
#include "models/report/finding_text.h"
#include "models/report/result_summary.h"
#include "models/report/sections.h"
#include "models/report/standing_text.h"

#include <algorithm>

namespace nightjar {
namespace {

QString itemNote(const Finding& finding, const FindingItem& item) {
    QStringList notes{item.remark};
    if (item.includesStartUp)
        notes << "includes start-up";
    if (item.provisional)
        notes << "provisional";
    if (item.episode.lastGood != finding.episode.lastGood && item.episode.lastGood != nullptr)
        notes << "last good " + dateText(item.episode.lastGood->generatedAt);
    if (!item.episode.isActive())
        notes << "over by " + dateText(item.episode.recovered->generatedAt);
    notes.removeAll(QString());
    return notes.join("; ");
}

doc::Table findingItemsTable(const Finding& finding) {
    using enum doc::Table::Align;
    const bool hasMetrics =
        std::ranges::any_of(finding.items, [](const FindingItem& item) { return !item.metric.isEmpty(); });
    doc::Table table{{{"Cell"}, {"Note"}}};
    if (hasMetrics)
        table.columns.insert(table.columns.begin() + 1,
                             {{"Metric"}, {"Before", Right}, {"After", Right}, {"Change", Right}});
    for (const FindingItem& item : finding.items) {
        auto& row = table.rows.emplace_back(std::vector{doc::code(item.cell), doc::Text(itemNote(finding, item))});
        const Metric& info = item.info();
        const auto value = [&](std::optional<double> number) {
            return item.metric.isEmpty() ? QString() : valueText(info, number);
        };
        if (hasMetrics)
            row.insert(row.begin() + 1, {doc::code(item.metric), value(item.before), value(item.after),
                                         changeText(info, item.before, item.after)});
    }
    return table;
}

} // namespace

void addTriage(doc::Document& out, const Triage& triage) {
    if (triage == Triage())
        return;
    doc::Text text =
        "Triage: " + doc::strong(nameOf(triage.state)) + (triage.note.isEmpty() ? "." : ". " + triage.note);
    if (!triage.owner.isEmpty())
        text += " Owner: " + triage.owner + '.';
    if (!triage.issueUrl.isEmpty())
        text += " " + doc::link("Issue", triage.issueUrl);
    out.paragraph(text);
}

doc::Document summariseFinding(const SummaryContext& context, const Finding& finding) {
    const Episode& episode = finding.episode;
    doc::Document out;
    out.title(
        (finding.isProvisional() ? "Provisional " + kindText(finding.kind) : capitalised(kindText(finding.kind))) +
        ", " + firstSeenText(finding) + ": " + headlineOf(context.analysis, finding));
    addCulprits(out, context.history(), finding);
    out.list(sentencesOf(context.analysis, finding));
    addLaneWarnings(out, context.analysis, finding.lane.name);
    addTriage(out, finding.triage);
    if (const auto chart = chartOf(finding))
        context.addChart(out, *chart);

    if (!finding.items.empty())
        out.heading("What was seen");
    out.table(findingItemsTable(finding));
    if (finding.kind == FindingKind::Outage)
        out.list(episode.firstSeen->outageReasons());
    if (finding.kind == FindingKind::Failure) {
        const Result& lead = *episode.firstSeen->find(finding.items.front().cell);
        out.table(boundsTable(lead.bounds));
    }

    out.heading("Builds");
    const Build* until = finding.gradualUntil();
    const bool isBad = finding.isProblem() && finding.kind != FindingKind::Change &&
                       finding.kind != FindingKind::Missing && finding.kind != FindingKind::Outage && until == nullptr;
    if (episode.lastGood != nullptr)
        addBuildDifferences(out, isBad ? "Last good" : "Before", *episode.lastGood, isBad ? "First bad" : "After",
                            until != nullptr ? *until : *episode.firstSeen);
    else if (finding.reference != nullptr)
        addBuildDifferences(out, "Reference (passes)", *finding.reference, "First bad", *episode.firstSeen);
    else
        out.table(versionsTable(*episode.firstSeen));

    addCommitsOfRange(out, context.history(), finding);
    addFactorsOfFinding(out, context.history(), finding, false);

    if (const auto observed = observationOf(finding, context.nativeCells);
        observed && !addComparedCommits(out, context.history(), finding)) {
        out.heading("Reproduce");
        const std::size_t upToHeading = out.blocks().size();
        addReproduceCommands(out, context, *episode.firstSeen, observed->cell, finding.id);
        out.dropEmptySection();
        addLocalOutcome(out, context.history(), *episode.firstSeen, observed->cell);
        const QString& reason = std::ranges::find(finding.items, observed->cell, &FindingItem::cell)->remark;
        for (const FindingItem* item : finding.itemsByReason()) {
            if (finding.kind != FindingKind::Failure || item->cell == observed->cell || item->remark == reason)
                continue;
            out.paragraph(doc::code(item->cell) + " gives another reason.");
            addReproduceCommands(out, context, *episode.firstSeen, item->cell, {});
            addLocalOutcome(out, context.history(), *episode.firstSeen, item->cell);
        }
        if (out.blocks().size() == upToHeading)
            out.blocks().pop_back();
    }
    out.paragraph("Nightjar finding " + doc::code(finding.id) + ".");
    return out;
}

std::optional<Standing> standingAt(const Analysis& analysis, const Build& build) {
    Standing standing = standingOf(analysis, build.lane, now());
    const bool isNewest = standing.latest == &build || analysis.history->inLane(build.lane).back() == &build;
    return isNewest && !build.isExperiment() && standing.latest != nullptr ? std::optional(std::move(standing))
                                                                           : std::nullopt;
}

void addLaneWarnings(doc::Document& out, const Analysis& analysis, const QString& lane) {
    for (const QString& warning : warningsOf(analysis, standingOf(analysis, lane, now())))
        out.paragraph(doc::strong(warning));
}

std::vector<const Finding*> findingsOfBuild(const Analysis& analysis, const Build& build) {
    const auto standing = standingAt(analysis, build);
    std::vector<const Finding*> found;
    for (const Finding& finding : analysis.findings) {
        const bool isOfLane = !finding.artifacts && finding.lane.name == build.lane;
        if (standing ? (isOfLane && finding.isActive()) || std::ranges::count(standing->problems, &finding) > 0
                     : finding.episode.firstSeen == &build)
            found.push_back(&finding);
    }
    return found;
}

void addFindingsOfBuild(doc::Document& out, const SummaryContext& context, const Build& build) {
    constexpr int mostCharts = 8;
    const auto findings = findingsOfBuild(context.analysis, build);
    if (findings.empty())
        return;
    out.heading(standingAt(context.analysis, build) ? "Still active" : "Began with this build");
    int charts = 0;
    for (const Finding* finding : findings) {
        out.paragraph(doc::strong(capitalised(kindText(finding->kind)) + ':') + " " +
                      headlineOf(context.analysis, *finding) + ". " +
                      sentencesOf(context.analysis, *finding).join(' ') + " (" + doc::code(finding->id) + ")");
        addTriage(out, finding->triage);
        if (const auto chart = chartOf(*finding);
            chart && finding->kind != FindingKind::Improvement && charts < mostCharts) {
            context.addChart(out, *chart);
            ++charts;
        }
    }
}

} // namespace nightjar
