#include "models/workspace/destinations.h"

#include "models/analysis/catalog.h"
#include "models/core/wording.h"
#include "models/report/finding_text.h"
#include "models/report/short_text.h"
#include "models/workspace/workspace.h"

#include <QSet>

#include <algorithm>
#include <ranges>

namespace nightjar {

namespace {

void addCellDestinations(std::vector<Destination>& destinations, const History& history, const Lane& preferred) {
    std::vector<Lane> lanes = history.lanes();
    std::ranges::stable_partition(lanes, [&](const Lane& lane) { return lane == preferred; });
    QSet<QString> listed;
    for (const Lane& lane : lanes) {
        const BuildList builds = history.inLane(lane);
        const auto newestFirst = builds | std::views::reverse;
        for (const QString& cell : cellsOf(builds)) {
            if (listed.contains(cell))
                continue;
            listed << cell;
            const auto newest =
                std::ranges::find_if(newestFirst, [&](const Build* build) { return build->find(cell) != nullptr; });
            if (newest != newestFirst.end())
                destinations.push_back({Destination::Kind::Cell,
                                        cell,
                                        nameOf((*newest)->find(cell)->verdict) + " on " + (*newest)->label(),
                                        {(*newest)->id, cell}});
        }
    }
}

void addMetricDestinations(std::vector<Destination>& destinations, const Analysis& analysis, const Lane& preferred) {
    QList<Lane> lanes = analysis.lanes.keys();
    std::ranges::stable_partition(lanes, [&](const Lane& lane) { return lane == preferred; });
    QSet<QString> listed;
    for (const Lane& lane : std::as_const(lanes)) {
        for (const auto& [key, series] : analysis.lanes[lane]->series) {
            if (const MetricSeries& newest = series.back(); !listed.contains(newest.metric)) {
                listed << newest.metric;
                destinations.push_back({Destination::Kind::Metric,
                                        newest.metric,
                                        labelOf(*newest.definition),
                                        {newest.builds.back()->id}});
            }
        }
    }
}

} // namespace

std::vector<Destination> destinationsOf(const Analysis& analysis, const Lane& preferred) {
    using Kind = Destination::Kind;
    const History& history = *analysis.history;
    std::vector<Destination> destinations;
    destinations.reserve(analysis.findings.size() + static_cast<std::size_t>(history.builds.size()));
    for (const Finding& finding : analysis.findings) {
        destinations.push_back({Kind::Finding, headlineOf(analysis, finding),
                                dotted({finding.id, firstSeenText(finding), activityText(finding)}),
                                selectionOf(finding)});
    }
    addCellDestinations(destinations, history, preferred);
    addMetricDestinations(destinations, analysis, preferred);
    for (const Artifact& artifact : history.artifacts | std::views::reverse)
        destinations.push_back(
            {Kind::Artifact, artifact.label(), dotted({artifact.name, artifact.noun()}), {.artifactId = artifact.id}});
    for (const Build& build : history.builds | std::views::reverse)
        destinations.push_back({Kind::Build,
                                build.label(),
                                dotted({nameOf(build.status()), build.commit.shortId(), stackText(build.properties)}),
                                {build.id}});
    return destinations;
}

} // namespace nightjar
