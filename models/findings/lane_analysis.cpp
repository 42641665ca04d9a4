#include "models/findings/lane_analysis.h"

#include "models/findings/grouping.h"
#include "models/findings/metric_changes.h"
#include "models/findings/series_collector.h"
#include "models/findings/verdict_changes.h"

#include <algorithm>
#include <future>

namespace nightjar {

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

} // namespace nightjar
