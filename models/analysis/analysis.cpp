#include "models/analysis/analysis.h"

#include "models/analysis/catalog.h"
#include "models/analysis/findings/evidence.h"
#include "models/analysis/findings/fit_cache.h"
#include "models/analysis/findings/grouping.h"
#include "models/analysis/findings/identity.h"
#include "models/analysis/findings/metric_changes.h"
#include "models/analysis/findings/metric_series.h"
#include "models/analysis/findings/verdict_changes.h"
#include "models/core/error.h"
#include "models/store/annotation_store.h"
#include "models/store/history_loader.h"

#include <QRegularExpression>

#include <algorithm>
#include <future>

namespace nightjar {
namespace {

void addFindingsOf(const LaneAnalysis& lane, Analysis& analysis) {
    std::vector<Finding> findings = lane.findings;
    identifyFindings(findings, lane.ran, analysis.history->annotations);
    for (Finding& finding : findings) {
        addEvidence(finding, *analysis.history);
        analysis.findings.push_back(std::move(finding));
    }
}

std::shared_ptr<Analysis> analysisWithoutNights(HistoryPtr history) {
    auto analysis = std::make_shared<Analysis>();
    analysis->history = std::move(history);
    analysis->cells = cellsOf(analysis->history->allBuilds());
    analysis->artifactFindings = findInArtifacts(*analysis->history);
    return analysis;
}

} // namespace

LaneAnalysis analyseLane(const History& history, const QString& lane, const QString& cacheFolder) {
    const Annotations& annotations = history.annotations;
    const BuildList arrived = history.inLane(lane);
    BuildList included = arrived;
    std::erase_if(included, [&](const Build* build) { return annotations.exclusionOf(*build) != nullptr; });
    BuildList ran = included;
    std::erase_if(ran, [](const Build* build) { return build->status() == BuildStatus::Broken; });

    auto ofVerdicts = std::async(std::launch::async, [&] { return verdictChanges(ran, annotations); });
    std::vector<MetricSeries> series = collectSeries(ran, annotations);
    fitSeries(ran, series, cacheFolder);
    std::vector<Change> changes = ofVerdicts.get();
    decltype(LaneAnalysis::series) byName;
    for (MetricSeries& one : series) {
        std::ranges::move(changesIn(one), std::back_inserter(changes));
        byName[{one.cell, one.metric}].push_back(std::move(one));
    }

    std::vector<Finding> findings = groupChanges(std::move(changes));
    std::ranges::move(outages(included), std::back_inserter(findings));
    for (Finding& gap : missingNights(arrived)) {
        // Cells that are missing after the gap already say that it was unobserved.
        const auto sameNight = [&](const Finding& f) {
            return f.kind == gap.kind && f.episode.firstSeen == gap.episode.firstSeen;
        };
        if (std::ranges::none_of(findings, sameNight))
            findings.push_back(std::move(gap));
    }
    return {std::move(ran), std::move(byName), std::move(findings)};
}

bool sharesLaneAnalyses(const History& a, const History& b) {
    return a.builds.isSharedWith(b.builds) && a.annotations.exclusions == b.annotations.exclusions &&
           a.annotations.directions == b.annotations.directions;
}

const ArtifactFinding* Analysis::findingOf(const Artifact& artifact) const {
    const auto found = std::ranges::find_if(artifactFindings, [&](const ArtifactFinding& finding) {
        return std::ranges::count(finding.members, &artifact) > 0;
    });
    return found == artifactFindings.end() ? nullptr : &*found;
}

const Finding* Analysis::findingWithId(const QString& id) const {
    const auto found =
        std::ranges::find_if(findings, [&](const Finding& f) { return f.id.compare(id, Qt::CaseInsensitive) == 0; });
    return found == findings.end() ? nullptr : &*found;
}

std::span<const MetricSeries> Analysis::seriesOf(const QString& lane, const QString& cell,
                                                 const QString& metric) const {
    const auto ofLane = lanes.value(lane);
    if (!ofLane)
        return {};
    const auto found = ofLane->series.find({cell, metric});
    return found == ofLane->series.end() ? std::span<const MetricSeries>() : found->second;
}

std::vector<const Finding*> Analysis::findingsAt(const Build& build, const QString& cell) const {
    std::vector<const Finding*> found;
    for (const Finding& finding : findings) {
        const auto covers = [&](const FindingItem& item) {
            return item.cell == cell && item.episode.firstSeen->generatedAt <= build.generatedAt &&
                   build.generatedAt <= item.episode.lastSeen->generatedAt;
        };
        if (finding.lane() == build.lane &&
            (cell.isEmpty() ? finding.episode.firstSeen == &build : std::ranges::any_of(finding.items, covers)))
            found.push_back(&finding);
    }
    std::ranges::stable_sort(found, std::greater(),
                             [](const Finding* finding) { return finding->episode.firstSeen->generatedAt; });
    return found;
}

QString Analysis::shortName(const QString& cell) const {
    return shortCellName(cells, cell);
}

AnalysisPtr analyse(HistoryPtr history, const QString& cacheFolder, const Analysis& earlier) {
    const auto analysis = analysisWithoutNights(std::move(history));
    if (sharesLaneAnalyses(*analysis->history, *earlier.history))
        analysis->lanes = earlier.lanes;
    for (const Track& track : analysis->history->tracks()) {
        if (track.lane == localLane)
            continue;
        auto& lane = analysis->lanes[track.lane];
        if (!lane)
            lane = std::make_shared<LaneAnalysis>(analyseLane(*analysis->history, track.lane, cacheFolder));
        addFindingsOf(*lane, *analysis);
    }
    sortByUrgency(analysis->findings);
    return analysis;
}

AnalysisPtr pendingAnalysis(HistoryPtr history) {
    const auto analysis = analysisWithoutNights(std::move(history));
    analysis->isPending = true;
    return analysis;
}

AnalysisPtr loadAnalysis(const QString& databasePath) {
    return analyseStored(databasePath, loadHistory(databasePath));
}

AnalysisPtr analyseStored(const QString& databasePath, HistoryPtr history, const Analysis& earlier) {
    AnalysisPtr analysis = analyse(std::move(history), fitCacheFolder(), earlier);
    const std::vector<FindingAnchor>& stored = analysis->history->annotations.anchors;
    std::vector<FindingAnchor> moved;
    for (const Finding& finding : analysis->findings) {
        FindingAnchor anchor = finding.anchor();
        const auto before = std::ranges::find(stored, anchor.id, &FindingAnchor::id);
        // A part keeps the cells that the user gave it, also while some are split further or show nothing.
        if (finding.isPart && before != stored.end())
            anchor.cells = before->cells;
        if (before == stored.end() || *before != anchor)
            moved.push_back(anchor);
    }
    try {
        if (!moved.empty())
            storeAnchors(databasePath, moved);
    } catch (const EnvironmentError&) { // NOLINT(bugprone-empty-catch)
        // A read-only database can still be analysed; its findings have the ids that they would be given.
    }
    return analysis;
}

const Finding& requireFinding(const Analysis& analysis, const QString& id) {
    if (const Finding* finding = analysis.findingWithId(id))
        return *finding;
    if (std::ranges::any_of(analysis.artifactFindings,
                            [&](const ArtifactFinding& finding) { return finding.answersTo(id); }))
        throw InputError("the finding " + id + " is about an artifact, and has no builds or cells");
    const auto& anchors = analysis.history->annotations.anchors;
    if (std::ranges::find(anchors, id, &FindingAnchor::id) != anchors.end())
        throw InputError("the finding " + id +
                         " no longer stands: later nights or an edit withdrew it, or merged it with another");
    throw InputError("no finding '" + id + "'; 'nightjar findings' lists them");
}

bool looksLikeFindingId(const QString& text) {
    static const QRegularExpression id("^F-[0-9a-f]+$", QRegularExpression::CaseInsensitiveOption);
    return id.match(text).hasMatch();
}

} // namespace nightjar
