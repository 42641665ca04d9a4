#include "models/ingest/artifact_import.h"

#include "models/readers/artifacts/artifact_readers.h"
#include "models/readers/artifacts/sweep_assembly.h"
#include "models/readers/json/json.h"

#include <algorithm>

namespace nightjar {
namespace {

QString folderAbove(const QString& path) {
    return path.contains('/') ? path.section('/', 0, -2) : path;
}

struct RankFolders {
    QString folder{};
    Timestamp time{};
    std::map<QString, ParityLaunch> launches{};
    std::vector<IncomingPart> parts{};

    /// A second, different file for one rank and setting is another launch.
    void add(const QString& name, FoundFile& file) {
        const RankFile& rank = std::get<RankFile>(file.content);
        ArtifactPart place{name, rank.rank, QString::fromStdString(file.document.digest)};
        for (int copy = 2; launches.contains(place.launch) && launches.at(place.launch).ranks.contains(rank.rank);
             ++copy) {
            const auto isSame = [&](const IncomingPart& part) {
                return part.place.hasSamePlace(place) && part.place.digest == place.digest;
            };
            if (std::ranges::any_of(parts, isSame))
                return;
            place.launch = name + " #" + QString::number(copy);
        }
        launches.try_emplace(place.launch, ParityLaunch{place.launch}).first->second.ranks.emplace(rank.rank, rank);
        parts.push_back({place, std::move(file.document)});
        time = std::max(time, file.time);
    }

    /// A report of other commits or another run is left over from an earlier sweep.
    bool belongsTo(const FoundFile& file) const {
        const auto* report = std::get_if<ParitySweep>(&file.content);
        if (report == nullptr || (folderAbove(file.path) != folder && folderAbove(file.path) != folderAbove(folder)))
            return false;
        return std::ranges::any_of(launches, [&](const auto& named) {
            const auto& [name, launch] = named;
            const Provenance own = launch.ranks.empty() ? Provenance() : launch.ranks.begin()->second.provenance;
            return report->launch(name) != nullptr && !launch.ranks.empty() && own.gpu() == report->provenance.gpu() &&
                   (own.commits.isEmpty() || report->provenance.commits.contains(own.commits.first())) &&
                   own.local.value_or(LocalOrigin()).runId == report->provenance.local.value_or(LocalOrigin()).runId;
        });
    }
};

/// By the folder that holds the launches, and our own runs also by their id.
std::map<std::pair<QString, QString>, RankFolders> groupRankFiles(std::vector<FoundFile>& files) {
    // Where one folder or file holds a rank under several settings, it is the whole sweep and not one launch.
    std::map<std::pair<QString, int>, Variables> firstSeen;
    QSet<QString> flatFolders;
    for (const FoundFile& file : files) {
        if (const auto* rank = std::get_if<RankFile>(&file.content);
            rank != nullptr &&
            firstSeen.try_emplace({folderAbove(file.path), rank->rank}, rank->variables).first->second !=
                rank->variables)
            flatFolders << folderAbove(file.path);
    }
    std::map<std::pair<QString, QString>, RankFolders> sweeps;
    for (FoundFile& file : files) {
        const auto* rank = std::get_if<RankFile>(&file.content);
        if (rank == nullptr)
            continue;
        const QString own = folderAbove(file.path);
        const bool isFlat = flatFolders.contains(own) || own.isEmpty();
        const QString folder = isFlat ? own : folderAbove(own);
        RankFolders& sweep = sweeps[{folder, rank->provenance.local.value_or(LocalOrigin()).runId}];
        sweep.folder = folder;
        sweep.add(!rank->setting.isEmpty() ? rank->setting
                  : isFlat                 ? variablesText(rank->variables)
                                           : own.section('/', -1),
                  file);
    }
    return sweeps;
}

IncomingPart mainPart(FoundFile& file) {
    return {{.digest = QString::fromStdString(file.document.digest)}, std::move(file.document)};
}

FoundArtifact finishSweep(RankFolders ranks, std::vector<FoundFile>& files, const QSet<QString>& launchFolders) {
    for (const QString& folder : launchFolders) {
        const QString name = folder.section('/', -1);
        if (folderAbove(folder) == ranks.folder && ranks.launches.try_emplace(name, ParityLaunch{name}).second)
            ranks.parts.push_back({{name}});
    }
    std::optional<ParitySweep> report;
    if (const auto file = std::ranges::find_if(files, [&](const FoundFile& one) { return ranks.belongsTo(one); });
        file != files.end()) {
        report = std::get<ParitySweep>(file->content);
        ranks.parts.push_back(mainPart(*file));
        files.erase(file);
    }
    std::ranges::sort(ranks.parts, {},
                      [](const IncomingPart& part) { return std::pair(part.place.launch, part.place.rank); });
    std::vector<ParityLaunch> launches;
    launches.reserve(ranks.launches.size());
    for (auto& [name, launch] : ranks.launches)
        launches.push_back(std::move(launch));
    return {ranks.folder.endsWith("/runs") ? folderAbove(ranks.folder) : ranks.folder, ranks.time,
            std::move(ranks.parts), assembleSweep(report, launches)};
}

/// The parts that the stored artifact lacks. Nothing if the two cannot be one.
std::optional<std::vector<IncomingPart>> partsBeyond(const Artifact& stored, const FoundArtifact& found) {
    std::vector<IncomingPart> beyond;
    for (const IncomingPart& part : found.parts) {
        const auto isRival = [&](const ArtifactPart& own) {
            return own.hasSamePlace(part.place) || (part.place.digest.isEmpty() && own.launch == part.place.launch);
        };
        const auto rival = std::ranges::find_if(stored.parts, isRival);
        if (rival == stored.parts.end())
            beyond.push_back(part);
        else if (rival->digest != part.place.digest)
            return std::nullopt;
    }
    return beyond;
}

/// Equal rank files alone do not show it: a later sweep that aborts early has the same ones as a sound one before it.
bool isSameArtifact(const Artifact& stored, const FoundArtifact& found, const std::vector<IncomingPart>& beyond) {
    const ParitySweep* known = stored.sweep();
    if (known == nullptr || !found.sweep)
        return beyond.empty();
    const ParitySweep& sweep = *found.sweep;
    if (known->provenance.local || sweep.provenance.local)
        return known->provenance.local.value_or(LocalOrigin()).runId ==
               sweep.provenance.local.value_or(LocalOrigin()).runId;
    const bool hasAll = beyond.empty() && stored.parts.size() == found.parts.size();
    const bool sameFolder = stored.source == found.source && stored.provenance().commits == sweep.provenance.commits;
    return hasAll || sameFolder || (known->hasReport && sweep.hasReport) ||
           (known->hasReport != sweep.hasReport && describes(*known, sweep));
}

StoreEffect storeArtifact(const FoundArtifact& found, std::vector<Artifact>& stored, StoreWriter& writer, qint64& id) {
    for (Artifact& known : stored) {
        const auto beyond = partsBeyond(known, found);
        if (!beyond || !isSameArtifact(known, found, *beyond))
            continue;
        id = known.id;
        if (beyond->empty())
            return StoreEffect::Unchanged;
        writer.addParts(id, *beyond);
        known = writer.artifacts(id).at(0);
        return StoreEffect::Revised;
    }
    id = writer.addArtifact(found.source, found.time, found.parts);
    stored.push_back(writer.artifacts(id).at(0));
    return StoreEffect::Added;
}

} // namespace

std::vector<FoundArtifact> gatherArtifacts(std::vector<FoundFile> files, const QSet<QString>& launchFolders) {
    std::vector<FoundArtifact> found;
    for (auto& [key, ranks] : groupRankFiles(files))
        found.push_back(finishSweep(std::move(ranks), files, launchFolders));
    for (FoundFile& file : files) {
        if (const auto* report = std::get_if<ParitySweep>(&file.content))
            found.push_back({file.path, file.time, {mainPart(file)}, *report});
        else if (!std::holds_alternative<RankFile>(file.content))
            found.push_back({file.path, file.time, {mainPart(file)}});
    }
    return found;
}

std::optional<FoundFile> readArtifactFile(const Json& document, const SourceDocument& source, Timestamp fileTime) {
    const auto timeOf = [&](const Provenance& provenance) {
        return provenance.local.value_or(LocalOrigin()).startedAt.value_or(fileTime);
    };
    if (isParityReport(document)) {
        const ParitySweep report = readParityReport(document);
        return FoundFile{source.source, timeOf(report.provenance), source, report};
    }
    if (isParityRankFile(document)) {
        const RankFile file = readRankFile(document);
        return FoundFile{source.source, timeOf(file.provenance), source, file};
    }
    if (isKernelCheck(document))
        return FoundFile{source.source, timeOf(readKernelCheck(document).provenance), source, std::monostate()};
    if (readOtherArtifact(document))
        return FoundFile{source.source, fileTime, source, std::monostate()};
    return std::nullopt;
}

void storeArtifacts(std::vector<FoundArtifact> found, const QString& project, StoreWriter& writer,
                    ImportReport& report) {
    if (found.empty())
        return;
    std::vector<Artifact> stored = writer.artifacts();
    std::erase_if(stored, [&](const Artifact& artifact) { return artifact.provenance().project != project; });
    // Otherwise a report could be taken for that of a sweep which has yet to meet its own.
    std::ranges::stable_partition(found, [](const FoundArtifact& artifact) { return artifact.parts.size() > 1; });
    for (const FoundArtifact& artifact : found) {
        qint64 id = 0;
        const StoreEffect effect = storeArtifact(artifact, stored, writer, id);
        const bool isCheck = effect == StoreEffect::Added && stored.back().check() != nullptr;
        report.count(effect, artifact.sweep ? "parity sweep" : isCheck ? "kernel check" : "other artifact");
        report.artifactIds.push_back(id);
    }
}

} // namespace nightjar
