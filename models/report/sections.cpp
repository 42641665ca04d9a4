#include "models/report/sections.h"

#include "models/analysis/artifacts/assessment.h"
#include "models/analysis/failure_span.h"
#include "models/analysis/series.h"
#include "models/analysis/versions.h"
#include "models/core/metric.h"
#include "models/core/secrets.h"
#include "models/core/statistics.h"
#include "models/core/wording.h"
#include "models/readers/aorta/conventions.h"
#include "models/report/factor_report.h"
#include "models/report/team/colleagues_runs.h"
#include "models/store/build_parts.h"

#include <QRegularExpression>
#include <QUrl>

namespace nightjar {
namespace {

using doc::Text;
using Align = doc::Table::Align;

Text versionText(const QString& version) {
    return version.isEmpty() ? Text("not stated") : doc::code(version);
}

void addDifferencesAndNextStep(doc::Document& out, const Reproduction& run, const QString& target) {
    if (!run.differences.isEmpty())
        out.paragraph("How it ran, and what differs from " + target + ':');
    out.list(run.differences);
    if (!run.nextStep.isEmpty())
        out.paragraph(doc::strong("Next step:") + " " + run.nextStep);
}

} // namespace

Text commitText(const Commit& commit) {
    if (!commit.url().isEmpty())
        return doc::link(commit.shortId(), commit.url());
    return versionText(isCommitId(commit.id) ? commit.shortId() : commit.id);
}

Text commitRangeText(const Build& before, const Build& after) {
    if (before.commit.id.isEmpty() || after.commit.id.isEmpty())
        return "The commit range is unknown.";
    if (before.commit.id == after.commit.id)
        return "Both builds are of the same commit, so there is no commit range.";
    return "Commit range: " + doc::link(before.commit.shortId() + "..." + after.commit.shortId(),
                                        after.commit.urlOfChangesSince(before.commit));
}

Text ciRunText(const Build& build) {
    static const QRegularExpression number(R"(^\d{1,20}$)");
    for (const auto& [key, value] : build.identifiers.asKeyValueRange()) {
        if (const QUrl url(value, QUrl::StrictMode);
            key.endsWith("_url") && url.isValid() && (url.scheme() == "https" || url.scheme() == "http"))
            return doc::link("The CI run, on " + url.host(), linkWithoutSecrets(value));
        const bool isUpstream = key == "upstream_run_id";
        if ((isUpstream || key == "run_id" || key == "github_run_id") && number.match(value).hasMatch() &&
            QUrl(build.commit.repository).host() == "github.com") {
            return doc::link(isUpstream ? "The CI run that built its package" : "The CI run",
                             build.commit.repository + "/actions/runs/" + value);
        }
    }
    return {};
}

doc::Table boundsTable(const std::vector<Bound>& bounds) {
    doc::Table table{{{"Metric"}, {"Observed", Align::Right}, {"Expected", Align::Right}, {"Result"}}};
    for (const Bound& bound : bounds) {
        table.rows.push_back({doc::code(bound.metric), observedText(bound), expectedText(bound),
                              bound.holds() ? Text("holds") : doc::strong("broken")});
    }
    return table;
}

doc::Table versionsTable(const Build& build) {
    doc::Table table{{{}, {}}};
    const auto add = [&](const QString& name, const QString& version) {
        if (!version.isEmpty())
            table.rows.push_back({name, doc::code(version)});
    };
    const QString datedBy = build.identifiers.value(datedByKey);
    table.rows.push_back({"time", minuteText(build.generatedAt) + (datedBy.isEmpty() ? QString() : ", by " + datedBy)});
    for (const QString& key : inUsualOrder(build.properties.keys()))
        add(propertyLabel(key), build.properties.value(key));
    add("AORTA", build.identifiers.value(aortaVersionKey));
    if (build.local) {
        add("device", build.local->device);
        add("backend", build.local->backend);
    }
    if (!build.commit.id.isEmpty())
        table.rows.push_back({"commit", commitText(build.commit)});
    if (const Text run = ciRunText(build); !run.spans.empty())
        table.rows.push_back({"CI", run});
    return table;
}

void addBuildDifferences(doc::Document& out, const QString& beforeTitle, const Build& before, const QString& afterTitle,
                         const Build& after) {
    doc::Table table{{{}, {beforeTitle}, {afterTitle}}};
    table.rows.push_back({"build", before.lane + ' ' + minuteText(before.generatedAt),
                          after.lane + ' ' + minuteText(after.generatedAt)});
    for (const QString& key : inUsualOrder(before.properties.keys() + after.properties.keys())) {
        const QString from = before.properties.value(key);
        const QString to = after.properties.value(key);
        const bool differs = !from.isEmpty() && !to.isEmpty() && from != to;
        table.rows.push_back({differs ? doc::strong(propertyLabel(key) + " (differs)") : Text(propertyLabel(key)),
                              versionText(from), versionText(to)});
    }
    table.rows.push_back({"commit", commitText(before.commit), commitText(after.commit)});
    out.table(std::move(table));
    out.paragraph(commitRangeText(before, after));
}

Text failureSpanText(const History& history, const Build& build, const QString& cell) {
    const FailureSpan span = failureSpan(history, build, cell);
    QStringList sentences{"First bad: " + span.firstBad->label() + '.'};
    if (span.lastGood != nullptr) {
        const Result* row = span.lastGood->find(cell);
        const bool graded = row == nullptr || row->verdict == Verdict::Pass;
        sentences << "Last good: " + span.lastGood->label() + (graded ? "." : " (it ran clean, but ungraded).");
        if (const int days = daysBetween(span.lastGood->generatedAt, span.firstBad->generatedAt);
            days > 0 && followsSchedule(history.inLane(laneOf(build))))
            sentences << "It broke between the two, with " + counted(days, "day") + " unobserved.";
    } else {
        // Local runs of another device, scale or fault were not looked at.
        const QString where = build.local ? "with this set-up" : "in the " + build.lane + " lane";
        sentences << "Last good: none; never seen passing " + where +
                         (span.recovered != nullptr ? " before that." : ".");
        if (const Build* reference = referenceInOtherLane(history, *span.firstBad, cell))
            sentences << "The reference is " + reference->label() + ", where it passed.";
    }
    if (span.failingBuilds > 1)
        sentences << "It failed in " + counted(span.failingBuilds, "build") + " in a row.";
    if (span.recovered != nullptr)
        sentences << "It ran clean again in " + span.recovered->label() + '.';
    return sentences.join(' ');
}

void addMatrixDetails(doc::Document& out, const Result& result) {
    constexpr std::size_t mostListed = 64;
    if (!result.matrix)
        return;
    if (!result.matrix->failureHints.isEmpty())
        out.heading("Failure hints");
    out.list(result.matrix->failureHints);
    const std::vector<double>& times = result.matrix->stepTimesMs;
    if (times.empty())
        return;
    QStringList shown;
    for (const double time : std::span(times).first(std::min(times.size(), mostListed)))
        shown << roundedText(time);
    out.heading("Step times");
    out.paragraph(counted(std::ssize(times), "step") + ", warm-up included: median " + roundedText(median(times)) +
                  " ms, from " + roundedText(quantile(times, 0)) + " to " + roundedText(quantile(times, 1)) +
                  " ms. In order: " + shown.join("; ") + (times.size() > mostListed ? "; …" : "."));
}

void addInjectionNotice(doc::Document& out, const Build& build) {
    if (build.local && build.hasInjectedFault())
        out.paragraph(doc::strong("A fault (" + build.local->injectedFault + ") was injected on purpose."));
}

void addChecks(doc::Document& out, const Result& result) {
    if (!result.local)
        return;
    std::vector<Text> checks;
    for (const LocalCheck& check : result.local->checks) {
        checks.push_back((check.passed ? Text("✓ " + check.name) : doc::strong("✕ " + check.name + " failed")) + ": " +
                         check.detail);
    }
    out.list(std::move(checks));
    out.paragraph(result.local->notes.join(' '));
}

void addReproduction(doc::Document& out, const Reproduction& run, const Build& localBuild) {
    if (!factorsOf(run).empty()) {
        addFactorRun(out, run);
        return;
    }
    out.paragraph(doc::strong(capitalised(outcomeText(run.outcome)) + '.') + " " + run.explanation);
    addInjectionNotice(out, localBuild);
    if (const Result* result = localBuild.find(run.cell)) {
        out.paragraph("The local run's own verdict is " + doc::strong(nameOf(result->verdict)) + " (" +
                      laneOf(localBuild).setup + ", " + minuteText(localBuild.generatedAt) + ").");
        out.list(result->explanations());
        if (result->local && !result->local->checks.empty())
            out.paragraph("What was checked:");
        addChecks(out, *result);
    }
    addDifferencesAndNextStep(out, run, "the nightly");
}

void addReproduction(doc::Document& out, const Reproduction& run, const Artifact& local) {
    const Assessment assessment = assess(local);
    if (run.targetArtifactId != 0)
        out.paragraph(doc::strong(capitalised(outcomeText(run.outcome)) + '.') + " " + run.explanation);
    out.paragraph("The local run's own verdict is " + doc::strong(assessment.word()) + " (" +
                  (local.isRepeatable() ? local.provenance().setup() : local.label()) + ", " +
                  minuteText(local.fileTime) + "). " + assessment.reason);
    out.list(assessment.warnings + assessment.notes);
    addDifferencesAndNextStep(out, run, "what it reproduces");
}

void addLocalOutcome(doc::Document& out, const History& history, const Build& build, const QString& cell) {
    addColleaguesRuns(out, history, build, cell);
    const Reproduction* run = history.latestReproduction(build, cell);
    // Factors are about one finding, which shows them itself, and the cell may have others.
    if (const Build* localBuild =
            run != nullptr && factorsOf(*run).empty() ? history.buildWithId(run->localBuildId) : nullptr) {
        out.heading("Local run of " + doc::code(run->cell));
        addReproduction(out, *run, *localBuild);
    }
}

void addExclusionNotices(doc::Document& out, const Annotations& annotations, const Build& build, const QString& cell) {
    for (const Exclusion& exclusion : annotations.exclusions) {
        if (exclusion.lane == build.lane && exclusion.buildTime == build.generatedAt &&
            (cell.isEmpty() || exclusion.cell.isEmpty() || exclusion.cell == cell))
            out.paragraph(doc::strong("Excluded:") + " " + exclusion.targetText() + ". " + exclusion.reason);
    }
}

} // namespace nightjar
