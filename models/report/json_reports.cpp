#include "models/report/json_reports.h"

#include "models/analysis/artifacts/attribution.h"
#include "models/analysis/artifacts/sweep_assessment.h"
#include "models/analysis/series.h"
#include "models/analysis/versions.h"
#include "models/core/overloaded.h"
#include "models/report/finding_summary.h"
#include "models/report/finding_text.h"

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
    return artifact != nullptr ? Json(isoText(artifact->time)) : Json();
}

std::optional<double> mostDigests(const Artifact* artifact, const QString& name) {
    const ParityPoint* point =
        artifact != nullptr && artifact->sweep() != nullptr ? artifact->sweep()->point(name) : nullptr;
    return point != nullptr ? std::optional<double>(std::ranges::max(point->digestsPerRank)) : std::nullopt;
}

Json timeJson(const Build* build) {
    return build != nullptr ? Json(isoText(build->generatedAt)) : Json();
}

Json stackChangesJson(const Build* before, const Build& after) {
    Json changed = Json::object();
    for (const StackChange& change : stackChanges(before != nullptr ? before->stack : Stack(), after.stack))
        changed[change.part.key.toStdString()] = Json::array({change.before, change.after});
    return changed;
}

Json resultJson(const Result& row) {
    Json metrics = Json::object();
    for (const auto& [metric, value] : row.measurements)
        metrics[metric.toStdString()] = value;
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
            {"step_times_ms", row.matrix ? Json(row.matrix->stepTimesMs) : Json()},
            {"failure_hints", row.matrix ? Json(row.matrix->failureHints) : Json()},
            {"step_time_includes_start_up", stepTimeIncludesStartUp(row)}};
}

Json buildSubjectJson(const Analysis& analysis, const BuildSubject& subject) {
    Json json{{"build", buildJson(*subject.build)}, {"cells", Json::array()}, {"findings", Json::array()}};
    for (const Result* row : subject.rows())
        json["cells"].push_back(resultJson(*row));
    for (const Finding* finding : findingsOfBuild(analysis, *subject.build)) {
        if (subject.cell.isEmpty() || finding->cells().contains(subject.cell))
            json["findings"].push_back(findingJson(analysis, *finding));
    }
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
    const ArtifactFinding* finding = analysis.findingOf(artifact);
    Json json = finding != nullptr ? findingJson(*finding) : Json::object();
    json["artifact"] = artifactJson(artifact);
    return json;
}

} // namespace

Json artifactJson(const Artifact& artifact) {
    const Assessment assessment = assess(artifact);
    const Provenance& provenance = artifact.provenance();
    Json json{{"id", artifact.name},
              {"kind", artifact.kind()},
              {"date", isoText(artifact.time)},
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

Json findingJson(const ArtifactFinding& finding) {
    Json changed = Json::object();
    const auto changes = changesBetween(finding.lastGood != nullptr ? finding.lastGood->provenance() : Provenance(),
                                        finding.members.front()->provenance());
    for (const auto& [name, values] : changes.asKeyValueRange())
        changed[name.toStdString()] = Json::array({values.first, values.second});
    Json items = Json::array();
    for (const QString& name : finding.newest.failing) {
        const auto after = mostDigests(finding.members.back(), name);
        items.push_back({{"cell", name},
                         {"metric", after ? Json("distinct_digests") : Json()},
                         {"before", mostDigests(finding.lastGood, name)},
                         {"after", after},
                         {"change_pct", nullptr},
                         {"active", finding.isActive()},
                         {"provisional", false}});
    }
    Json artifacts = Json::array();
    for (const Artifact* member : finding.members)
        artifacts.push_back(member->name);
    return {{"id", finding.id},
            {"kind", nameOf(finding.kind)},
            {"lane", finding.lane()},
            {"first_seen", artifactTimeJson(finding.members.front())},
            {"last_good", artifactTimeJson(finding.lastGood)},
            {"active", finding.isActive()},
            {"provisional", false},
            {"state", nameOf(finding.triage.state)},
            {"changed", changed},
            {"items", items},
            {"recovered", artifactTimeJson(finding.recovered)},
            {"reference", nullptr},
            {"note", finding.triage.note},
            {"issue", finding.triage.issueUrl},
            {"headline", finding.headline()},
            {"details", finding.sentences()},
            {"artifacts", artifacts}};
}

Json buildJson(const Build& build) {
    Json counts;
    const VerdictCounts rows = build.rowCounts();
    for (const Verdict verdict : allVerdicts)
        counts[nameOf(verdict).toStdString()] = rows[verdict];
    Json json{{"generated_at", isoText(build.generatedAt)},
              {"lane", build.lane},
              {"status", nameOf(build.status())},
              {"rocm", build.stack.rocm},
              {"torch", build.stack.torch},
              {"hip", build.stack.hip},
              {"head_sha", build.headSha},
              {"counts", counts}};
    if (build.local)
        json["setup"] = build.track().setup;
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
    return {{"id", finding.id},
            {"kind", nameOf(finding.kind)},
            {"lane", finding.lane()},
            {"first_seen", timeJson(episode.firstSeen)},
            {"last_good", timeJson(episode.lastGood)},
            {"active", finding.isActive()},
            {"provisional", finding.isProvisional()},
            {"state", nameOf(finding.triage.state)},
            {"changed", stackChangesJson(episode.lastGood, *episode.firstSeen)},
            {"items", items},
            {"recovered", timeJson(episode.recovered)},
            {"reference", reference},
            {"note", finding.triage.note},
            {"issue", finding.triage.issueUrl},
            {"headline", headlineOf(analysis, finding)},
            {"details", sentencesOf(analysis, finding)}};
}

Json findingJson(const Analysis& analysis, AnyFinding finding) {
    return std::visit(Overloaded{[&](const Finding* f) { return findingJson(analysis, *f); },
                                 [](const ArtifactFinding* f) { return findingJson(*f); }},
                      finding);
}

Json metricComparisonsJson(const Comparison& comparison) {
    Json list = Json::array();
    for (const MetricComparison& row : comparison.metrics) {
        list.push_back({{"cell", row.cell},
                        {"metric", row.metric},
                        {"before", row.before},
                        {"after", row.after},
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

} // namespace nightjar
