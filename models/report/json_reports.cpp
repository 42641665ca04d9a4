#include "models/report/json_reports.h"

#include "models/analysis/artifacts/artifact_findings.h"
#include "models/analysis/artifacts/attribution.h"
#include "models/analysis/artifacts/sweep_assessment.h"
#include "models/analysis/series.h"
#include "models/analysis/versions.h"
#include "models/core/artifact_date.h"
#include "models/core/overloaded.h"
#include "models/report/bisection_report.h"
#include "models/report/finding_summary.h"
#include "models/report/finding_text.h"
#include "models/report/standing_text.h"

#include <algorithm>

namespace nightjar {
namespace {

void addSweepKeys(Json& json, const ParitySweep& sweep) {
    const ParityPoint* control = sweep.point(parityControl);
    json["settings"] = sweep.launches.size();
    json["control_digests"] = control != nullptr ? control->digestsPerRank : std::vector<int>();
    json["varying_points"] = varyingPoints(sweep);
    json["points"] = Json::object();
    for (const ParityPoint& point : sweep.points) {
        Json& entry = json["points"][point.name.toStdString()] = {{"distinct_digests_per_rank", point.digestsPerRank}};
        const DigestGroups grouped = groupByDigest(sweep, point);
        if (grouped.groups.size() < 2)
            continue;
        for (const DigestGroup& group : grouped.groups) {
            Json& names = entry["groups"].emplace_back(Json::array());
            for (const ParityLaunch* launch : group.launches)
                names.push_back(launch->name);
        }
        entry["explanation"] = attribute(grouped).sentences.join(' ');
    }
}

Json artifactTimeJson(const Artifact* artifact) {
    return artifact != nullptr ? Json(isoText(*artifact)) : Json();
}

std::optional<double> mostDigests(const Artifact* artifact, const QString& name) {
    const ParityPoint* point =
        artifact != nullptr && artifact->sweep() != nullptr ? artifact->sweep()->point(name) : nullptr;
    return point != nullptr ? std::optional<double>(std::ranges::max(point->digestsPerRank)) : std::nullopt;
}

Json timeJson(const Build* build) {
    return build != nullptr ? Json(isoText(build->generatedAt)) : Json();
}

Json changesJson(const std::vector<PropertyChange>& changes) {
    Json changed = Json::object();
    for (const PropertyChange& change : changes)
        changed[change.key.toStdString()] = Json::array({change.before, change.after});
    return changed;
}

Json stackChangesJson(const Build* before, const Build& after) {
    return changesJson(propertyChanges(before != nullptr ? before->properties : Properties(), after.properties));
}

/// Its items name points or cases where those of other findings name cells.
void addArtifactKeys(Json& json, const Finding& finding, const ArtifactEpisode& episode) {
    json["last_good"] = artifactTimeJson(episode.lastGood);
    json["recovered"] = artifactTimeJson(episode.recovered);
    if (episode.lastGood != nullptr)
        json["changed"] =
            changesJson(changesBetween(episode.lastGood->provenance(), episode.members.front()->provenance()));
    for (const QString& name : episode.newest.failing) {
        const auto after = mostDigests(episode.members.back(), name);
        json["items"].push_back({{"cell", name},
                                 {"metric", after ? Json("distinct_digests") : Json()},
                                 {"before", mostDigests(episode.lastGood, name)},
                                 {"after", after},
                                 {"change_pct", nullptr},
                                 {"active", finding.isActive()},
                                 {"provisional", false}});
    }
    for (const Artifact* member : episode.members)
        json["artifacts"].push_back(member->name);
}

Json resultJson(const Annotations& annotations, const Build& build, const Result& row) {
    Json metrics = Json::object();
    Json excluded = Json::object();
    for (const auto& [metric, value] : row.measurements) {
        metrics[metric.name.toStdString()] = std::optional(value);
        if (const Exclusion* exclusion = annotations.exclusionOf(build, row.cell, metric.name))
            excluded[metric.name.toStdString()] = exclusion->reason;
    }
    Json samples = Json::object();
    for (const auto& [index, values] : row.measurements.samples().asKeyValueRange())
        samples[row.measurements.at(index).metric.name.toStdString()] =
            std::vector<std::optional<double>>(values.begin(), values.end());
    Json bounds = Json::array();
    for (const Bound& bound : row.bounds) {
        bounds.push_back({{"metric", bound.metric},
                          {"policy", bound.policy},
                          {"observed", bound.observed},
                          {"limit", bound.limit},
                          {"holds", bound.holds()}});
    }
    return {{"cell", row.cell},
            {"verdict", nameOf(row.verdict)},
            {"reasons", row.explanations()},
            {"bounds", bounds},
            {"metrics", metrics},
            {"samples", samples},
            {"excluded", excluded},
            {"step_times_ms", row.matrix ? Json(row.matrix->stepTimesMs) : Json()},
            {"failure_hints", row.matrix ? Json(row.matrix->failureHints) : Json()},
            {"step_time_includes_start_up", stepTimeIncludesStartUp(row)}};
}

Json buildSubjectJson(const Analysis& analysis, const BuildSubject& subject) {
    Json json{{"build", buildJson(*subject.build)}, {"cells", Json::array()}, {"findings", Json::array()}};
    for (const Result* row : subject.rows())
        json["cells"].push_back(resultJson(analysis.history->annotations, *subject.build, *row));
    for (const Finding* finding : findingsOfBuild(analysis, *subject.build)) {
        if (subject.cell.isEmpty() || finding->cells().contains(subject.cell))
            json["findings"].push_back(findingJson(analysis, *finding));
    }
    if (const auto standing = standingAt(analysis, *subject.build))
        json.update({{"passed", standing->passes()}, {"stale", standing->isStale}});
    return json;
}

Json comparisonJson(const Comparison& comparison) {
    const auto side = [](const ComparedSide& compared) {
        Json builds = Json::array();
        for (const Build* build : compared.builds)
            builds.push_back(buildJson(*build));
        return Json{{"label", compared.label}, {"builds", builds}};
    };
    const auto verdicts = [](const std::vector<VerdictFlip>& flips) {
        const auto word = [](std::optional<Verdict> verdict) { return verdict ? nameOf(*verdict) : QString(); };
        Json list = Json::array();
        for (const VerdictFlip& flip : flips)
            list.push_back({{"cell", flip.cell}, {"before", word(flip.before)}, {"after", word(flip.after)}});
        return list;
    };
    Json scaling = Json::array();
    for (const Scaling& row : comparison.scaling)
        scaling.push_back({{"cell", row.cell}, {"metric", row.metric}, {"before", row.before}, {"after", row.after}});
    return {{"before", side(comparison.before)},
            {"after", side(comparison.after)},
            {"metrics", metricComparisonsJson(comparison)},
            {"verdict_flips", verdicts(comparison.flips)},
            {"one_sided", verdicts(comparison.oneSided)},
            {"scaling", scaling}};
}

Json artifactSubjectJson(const Analysis& analysis, const Artifact& artifact) {
    const Finding* finding = analysis.findingOf(artifact);
    Json json = finding != nullptr ? findingJson(analysis, *finding) : Json::object();
    json["artifact"] = artifactJson(artifact);
    return json;
}

} // namespace

Json artifactJson(const Artifact& artifact) {
    const Assessment assessment = assess(artifact);
    const Provenance& provenance = artifact.provenance();
    Json json{{"id", artifact.name},
              {"kind", artifact.kind()},
              {"date", isoText(artifact)},
              {"date_from", nameOf(dateOriginOf(artifact))},
              {"commit", provenance.commits.join(',')},
              {"gpu", provenance.gpu()},
              {"provider", provenance.provider},
              {"verdict", assessment.verdict ? nameOf(*assessment.verdict) : QString()},
              {"reason", assessment.reason},
              {"warnings", assessment.warnings},
              {"notes", assessment.notes},
              {"source", artifact.source}};
    if (const KernelCheck* check = artifact.check()) {
        json["check"] = check->name;
        json["diagnosis"] = assessment.diagnosis;
        json["failing"] = assessment.failing;
    }
    if (const ParitySweep* sweep = artifact.sweep())
        addSweepKeys(json, *sweep);
    return json;
}

Json buildJson(const Build& build) {
    Json counts;
    const VerdictCounts rows = build.rowCounts();
    for (const Verdict verdict : allVerdicts)
        counts[nameOf(verdict).toStdString()] = rows[verdict];
    Json json{{"generated_at", isoText(build.generatedAt)},
              {"lane", build.lane},
              {"status", nameOf(build.status())},
              {"rocm", build.properties.value("rocm")},
              {"torch", build.properties.value("torch")},
              {"hip", build.properties.value("hip")},
              {"head_sha", build.commit.id},
              {"counts", counts},
              {"repository", build.commit.repository},
              {"properties", Json::object()}};
    for (const QString& key : inUsualOrder(build.properties.keys()))
        json["properties"][key.toStdString()] = build.properties.value(key);
    if (build.local)
        json["setup"] = laneOf(build).setup;
    return json;
}

Json findingJson(const Analysis& analysis, const Finding& finding) {
    const Episode& episode = finding.episode;
    Json items = Json::array();
    for (const FindingItem& item : finding.items) {
        items.push_back({{"cell", item.cell},
                         {"metric", item.metric},
                         {"before", item.before},
                         {"after", item.after},
                         {"change_pct", item.changePercent()},
                         {"active", item.episode.isActive()},
                         {"provisional", item.provisional}});
    }
    Json reference;
    if (finding.reference != nullptr) {
        reference = {{"lane", finding.reference->lane},
                     {"generated_at", timeJson(finding.reference)},
                     {"changed", stackChangesJson(finding.reference, *episode.firstSeen)}};
    }
    Json json{{"id", finding.id},
              {"kind", nameOf(finding.kind)},
              {"lane", finding.lane.name},
              {"first_seen", isoText(finding.since())},
              {"last_good", timeJson(episode.lastGood)},
              {"active", finding.isActive()},
              {"provisional", finding.isProvisional()},
              {"state", nameOf(finding.triage.state)},
              {"changed", finding.artifacts ? Json::object() : stackChangesJson(episode.lastGood, *episode.firstSeen)},
              {"items", items},
              {"recovered", timeJson(episode.recovered)},
              {"reference", reference},
              {"note", finding.triage.note},
              {"issue", finding.triage.issueUrl},
              {"owner", finding.triage.owner},
              {"headline", headlineOf(analysis, finding)},
              {"details", sentencesOf(analysis, finding)},
              {"reopened", finding.whyReopened}};
    if (finding.artifacts)
        json["date_from"] = nameOf(dateOriginOf(*finding.artifacts->members.front()));
    for (const Bisection& bisection : bisectionsOf(*analysis.history, finding)) {
        if (bisection.request.comparesEndsOnly)
            continue;
        const Json culprits = culpritsJson(bisection, bisection.standing());
        Json& all = json.emplace("culprits", Json::array()).first.value();
        all.insert(all.end(), culprits.begin(), culprits.end());
    }
    if (!finding.lane.setup.isEmpty())
        json["setup"] = finding.lane.setup;
    if (finding.artifacts)
        addArtifactKeys(json, finding, *finding.artifacts);
    return json;
}

Json metricComparisonsJson(const Comparison& comparison) {
    Json list = Json::array();
    for (const MetricComparison& row : comparison.metrics) {
        list.push_back({{"cell", row.cell},
                        {"metric", row.metric},
                        {"before", row.valueBefore()},
                        {"after", row.valueAfter()},
                        {"change_pct", row.changePercent()},
                        {"judgement", nameOf(row.judgement)},
                        {"interval_pct", row.interval ? Json(*row.interval) : Json()},
                        {"effect_size", row.effectSize},
                        {"note", row.remark}});
    }
    return list;
}

Json subjectJson(const Analysis& analysis, const Subject& subject) {
    return std::visit(Overloaded{[&](const BuildSubject& build) { return buildSubjectJson(analysis, build); },
                                 [&](const Finding* finding) { return findingJson(analysis, *finding); },
                                 [&](const Artifact* artifact) { return artifactSubjectJson(analysis, *artifact); },
                                 [](const Comparison& comparison) { return comparisonJson(comparison); }},
                      subject);
}

Json standingJson(const Analysis& analysis, const Standing& standing) {
    Json problems = Json::array();
    for (const Finding* finding : standing.problems)
        problems.push_back(findingJson(analysis, *finding));
    return {{"passed", standing.passes()},
            {"build", standing.latest != nullptr ? buildJson(*standing.latest) : Json()},
            {"findings", problems},
            {"stale", standing.isStale},
            {"verdict", verdictText(standing)},
            {"warnings", warningsOf(analysis, standing)}};
}

} // namespace nightjar
