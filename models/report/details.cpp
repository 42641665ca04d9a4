#include "models/report/details.h"

#include "models/analysis/series.h"
#include "models/core/metric.h"
#include "models/core/wording.h"
#include "models/report/bisection_report.h"
#include "models/report/factor_report.h"
#include "models/report/finding_summary.h"
#include "models/report/finding_text.h"
#include "models/report/sections.h"
#include "models/report/subject.h"
#include "models/report/team/colleagues_runs.h"

#include <QUrl>

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

doc::Text internalLink(const QString& scheme, const QString& name) {
    return doc::link(name, scheme + ':' + QUrl::toPercentEncoding(name));
}

void addReasons(doc::Document& out, const QStringList& reasons) {
    if (!reasons.isEmpty())
        out.heading("Reasons");
    for (const QString& reason : reasons)
        out.paragraph(reason);
}

/// The inspector is too narrow for the summary's four columns.
void addBoundDetails(doc::Document& out, const std::vector<Bound>& bounds) {
    doc::Table table{{{}, {{}, doc::Table::Align::Right}}};
    for (const Bound& bound : bounds) {
        table.rows.push_back({doc::strong(bound.metric), bound.holds() ? "✓ holds" : doc::strong("✕ broken")});
        table.rows.push_back({"observed", observedText(bound)});
        table.rows.push_back({"expected", expectedText(bound)});
    }
    if (!bounds.empty())
        out.heading("Bounds");
    out.table(std::move(table));
}

void addMetricDetails(doc::Document& out, const Result& result) {
    if (!result.ran())
        return;
    doc::Table table{{{}, {{}, doc::Table::Align::Right}}};
    if (!result.measured(stepTimeMetric) && mainMetricOf(result) == stepTimeMetric)
        table.rows.push_back({stepTimeMetric, valueText(Metric(), std::nullopt)});
    QStringList setup;
    for (qsizetype index = 0; const auto& [metric, value] : result.measurements) {
        const std::vector<double> samples = result.measurements.samples().value(index++);
        if (metric.describesRun()) {
            setup << metric.name + ' ' + exactText(value);
            continue;
        }
        table.rows.push_back({internalLink(metricLinkScheme, metric.name), valueText(metric, value)});
        if (samples.size() > 1 && std::isfinite(value))
            table.rows.push_back(
                {counted(std::ssize(samples), "sample"),
                 valueText(metric, std::ranges::min(samples)) + " to " + valueText(metric, std::ranges::max(samples))});
    }
    if (result.trials)
        table.rows.push_back(
            {"trials passed", QString("%1 of %2").arg(result.trials->passed).arg(result.trials->total)});
    out.heading("Metrics");
    out.table(std::move(table));
    out.paragraph(startUpNote(result));
    if (!setup.isEmpty())
        out.paragraph("Set-up: " + setup.join(", ") + '.');
}

void addFindingLinks(doc::Document& out, const Analysis& analysis, const Build& build, const QString& cell) {
    const auto found = analysis.findingsAt(build, cell);
    std::vector<doc::Text> links;
    links.reserve(found.size());
    for (const Finding* finding : found) {
        links.push_back(doc::link(kindText(finding->kind) + " of " + dateText(finding->episode.firstSeen->generatedAt),
                                  findingLinkScheme + ':' + finding->id));
    }
    if (!links.empty())
        out.heading(cell.isEmpty() ? "Findings that begin here" : "Part of");
    out.list(std::move(links));
}

void addRunOutcome(doc::Document& out, const History& history, const Build& build, const QString& cell) {
    addColleaguesRuns(out, history, build, cell);
    if (const Reproduction* run = history.latestReproduction(build, cell);
        run != nullptr && run->localBuildId != 0 && factorsOf(*run).empty()) {
        out.heading("Local run");
        out.paragraph(doc::strong(capitalised(outcomeText(run->outcome)) + '.') + " " + run->explanation);
    }
}

void addProvenance(doc::Document& out, const Build& build) {
    out.heading("Versions");
    doc::Table table = versionsTable(build);
    if (build.revision > 1)
        table.rows.push_back({"revision", QString::number(build.revision)});
    table.rows.push_back({"source", build.source});
    out.table(std::move(table));
}

} // namespace

doc::Document cellDetails(const Analysis& analysis, const Build& build, const QString& cell) {
    const History& history = *analysis.history;
    doc::Document out;
    addExclusionNotices(out, history.annotations, build, cell);
    addInjectionNotice(out, build);
    if (const Result* result = build.find(cell)) {
        addReasons(out, result->explanations());
        if (result->isWholeEntry())
            out.paragraph("This row stands for the whole entry " + doc::code(result->entry) + ".");
        addBoundDetails(out, result->bounds);
        addMatrixDetails(out, *result);
        if (result->verdict == Verdict::Fail) {
            out.heading("Since when");
            out.paragraph(failureSpanText(history, build, cell));
        }
        addRunOutcome(out, history, build, cell);
        addFindingLinks(out, analysis, build, cell);
        if (result->local && !result->local->checks.empty())
            out.heading("Checks");
        addChecks(out, *result);
        addMetricDetails(out, *result);
    } else {
        addReasons(out, QStringList{"This build has no row for the cell."} + build.outageReasons());
    }
    addProvenance(out, build);
    return out;
}

doc::Document buildDetails(const Analysis& analysis, const Build& build) {
    doc::Document out;
    addExclusionNotices(out, analysis.history->annotations, build, {});
    addInjectionNotice(out, build);
    out.paragraph(meaningOf(build.status()));
    if (!build.results.empty())
        out.paragraph("Rows: " + build.cellCounts().text() + '.');
    addReasons(out, build.outageReasons());
    std::vector<doc::Text> failing;
    for (const Result& result : build.results) {
        if (result.verdict == Verdict::Fail && !result.isOutageMarker())
            failing.push_back(internalLink(cellLinkScheme, result.cell) + ": " + result.explanations().join("; "));
    }
    if (!failing.empty())
        out.heading("Failing cells");
    out.list(std::move(failing));
    addFindingLinks(out, analysis, build, {});
    addProvenance(out, build);
    return out;
}

doc::Document findingDetails(const Analysis& analysis, const Finding& finding) {
    const Episode& episode = finding.episode;
    doc::Document out;
    out.paragraph(doc::strong(headlineOf(analysis, finding) + '.'));
    addCulprits(out, *analysis.history, finding);
    for (const QString& sentence : sentencesOf(analysis, finding))
        out.paragraph(sentence);
    addFactorsOfFinding(out, *analysis.history, finding, true);
    if (episode.lastGood != nullptr && finding.gradualUntil() == nullptr && !finding.items.empty())
        out.paragraph(commitRangeText(*episode.lastGood, *episode.firstSeen));
    addCommitsOfRange(out, *analysis.history, finding);
    addComparedCommits(out, *analysis.history, finding);
    addTriage(out, finding.triage);
    if (finding.kind == FindingKind::Regression || finding.kind == FindingKind::Improvement)
        out.paragraph(
            "Changes are from the level just before. Compare takes whole versions, so its figures may differ.");

    for (const QString& cell : finding.cells()) {
        addRunOutcome(out, *analysis.history, *episode.firstSeen, cell);
        out.heading(doc::link(analysis.shortName(cell), cellLinkScheme + ':' + QUrl::toPercentEncoding(cell)));
        doc::Table table{{{}, {{}, doc::Table::Align::Right}}};
        for (const FindingItem& item : finding.items) {
            if (item.cell != cell)
                continue;
            out.paragraph(item.remark);
            if (item.metric.isEmpty())
                continue;
            const Metric& info = item.info();
            const QString state = finding.isActive() && !item.episode.isActive() ? " (over)"
                                  : item.provisional                             ? " (provisional)"
                                                                                 : "";
            table.rows.push_back({item.metric + state, changeText(info, item.before, item.after)});
            if (!info.isContinuous() || !item.changePercent())
                table.rows.insert(table.rows.end(),
                                  {{"before", valueText(info, item.before)}, {"after", valueText(info, item.after)}});
        }
        out.table(std::move(table));
    }
    return out;
}

doc::Document runDetails(const RunRecord& record) {
    doc::Document out;
    if (record.localBuild)
        addReproduction(out, record.run, *record.localBuild);
    else if (record.localArtifact)
        addReproduction(out, record.run, *record.localArtifact);
    else if (record.state == RunRecord::State::Cancelled)
        out.paragraph(record.problem.isEmpty() ? "Cancelled. Nothing was stored." : "Cancelled.");
    else if (record.state == RunRecord::State::Queued)
        out.paragraph("Waiting for the run before it to end.");
    else if (record.state == RunRecord::State::Running && !record.progress.device.isEmpty())
        out.paragraph("Running on " + record.progress.device + '.');
    out.paragraph(record.problem);
    if (!record.run.command.isEmpty())
        out.commands({shellText(record.run.command)});
    return out;
}

} // namespace nightjar
