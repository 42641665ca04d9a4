#include "models/core/history.h"

#include "models/core/build.h"
#include "models/core/error.h"

#include <algorithm>
#include <tuple>

namespace nightjar {

BuildList History::allBuilds() const {
    BuildList list;
    list.reserve(builds.size());
    for (const Build& build : builds)
        list.push_back(&build);
    return list;
}

BuildList History::inLane(const QString& lane) const {
    BuildList list = allBuilds();
    std::erase_if(list, [&](const Build* build) { return build->lane != lane; });
    return list;
}

BuildList History::inTrack(const Track& track) const {
    BuildList list = inLane(track.lane);
    std::erase_if(list, [&](const Build* build) { return build->track() != track; });
    return list;
}

std::vector<Track> History::tracks() const {
    std::vector<Track> found;
    for (const Build& build : builds) {
        if (const Track track = build.track(); std::ranges::find(found, track) == found.end())
            found.push_back(track);
    }
    std::ranges::sort(found, {}, [](const Track& track) {
        return std::tuple(track.lane != gateLane, !isGateLane(track.lane), track.lane == localLane, track.label());
    });
    return found;
}

const Build* History::buildWithId(qint64 id) const {
    const auto found = std::ranges::find(builds, id, &Build::id);
    return found == builds.end() ? nullptr : &*found;
}

const Build* History::buildAt(const QString& lane, Timestamp time) const {
    const auto found = std::ranges::find_if(
        builds, [&](const Build& build) { return build.generatedAt == time && build.lane == lane; });
    return found == builds.end() ? nullptr : &*found;
}

ArtifactList History::allArtifacts() const {
    ArtifactList list;
    list.reserve(artifacts.size());
    for (const Artifact& artifact : artifacts)
        list.push_back(&artifact);
    return list;
}

ArtifactList History::sweeps() const {
    ArtifactList list = allArtifacts();
    std::erase_if(list, [](const Artifact* artifact) { return artifact->sweep() == nullptr; });
    return list;
}

const Artifact* History::artifactWithId(qint64 id) const {
    const auto found = std::ranges::find(artifacts, id, &Artifact::id);
    return found == artifacts.end() ? nullptr : &*found;
}

const Artifact& History::requireArtifact(const QString& name) const {
    const auto found = std::ranges::find_if(
        artifacts, [&](const Artifact& artifact) { return artifact.name.compare(name, Qt::CaseInsensitive) == 0; });
    if (found == artifacts.end())
        throw InputError("no artifact '" + name + "'; 'nightjar artifacts' lists them");
    return *found;
}

const Reproduction* History::latestReproduction(const Artifact& artifact) const {
    const Reproduction* latest = nullptr;
    for (const Reproduction& run : reproductions)
        latest = run.targetArtifactId == artifact.id ? &run : latest;
    return latest;
}

const Reproduction* History::latestReproduction(const Build& build, const QString& cell) const {
    const Reproduction* latest = nullptr;
    for (const Reproduction& run : reproductions) {
        const bool sameCell = run.cell == cell || entryOf(run.cell) == cell;
        if (sameCell && run.targetLane == build.lane && run.targetTime == build.generatedAt)
            latest = &run;
    }
    return latest;
}

} // namespace nightjar
