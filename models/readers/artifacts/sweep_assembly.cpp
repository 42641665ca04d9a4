#include "models/readers/artifacts/sweep_assembly.h"

#include "models/core/wording.h"

#include <QSet>

#include <algorithm>

namespace nightjar {
namespace {

void addLaunch(ParitySweep& sweep, ParityLaunch launch) {
    for (const auto& [rank, file] : launch.ranks) {
        sweep.rankCount = std::max({sweep.rankCount, rank + 1, file.provenance.local ? file.ranksInScope : 0});
        launch.error = launch.error.isEmpty() ? file.error : launch.error;
    }
    if (!launch.ranks.empty()) {
        launch.variables = launch.ranks.begin()->second.variables;
        launch.repeatOf = launch.ranks.begin()->second.repeatOf;
    }
    const auto known = std::ranges::find(sweep.launches, launch.name, &ParityLaunch::name);
    if (known == sweep.launches.end())
        sweep.launches.push_back(std::move(launch));
    else if (!launch.ranks.empty())
        *known = std::move(launch);
}

void mergeProvenance(ParitySweep& sweep) {
    const auto files = sweep.rankFiles();
    Provenance merged = files.front()->provenance;
    merged.commits << sweep.provenance.commits;
    merged.treeDirty = sweep.provenance.treeDirty;
    for (const RankFile* file : files) {
        merged.commits << file->provenance.commits;
        merged.treeDirty = merged.treeDirty || file->provenance.treeDirty;
    }
    merged.commits.removeDuplicates();
    merged.commits.sort();
    sweep.provenance = merged;
}

/// Digests of other GPUs or programs differ anyway, so they are counted apart, and the highest count stands.
std::vector<ParityPoint> countDigests(const ParitySweep& sweep) {
    std::map<std::tuple<QString, int, QString>, QSet<QString>> seen;
    for (const RankFile* file : sweep.rankFiles()) {
        const QString domain = file->digestDomain();
        for (const auto& [point, digest] : file->digests.asKeyValueRange())
            seen[{point, file->rank, domain}].insert(digest);
    }
    std::vector<ParityPoint> points;
    for (const auto& [key, digests] : seen) {
        if (points.empty() || points.back().name != std::get<0>(key))
            points.push_back({std::get<0>(key), std::vector<int>(sweep.rankCount)});
        int& count = points.back().digestsPerRank.at(std::get<1>(key));
        count = std::max(count, static_cast<int>(digests.size()));
    }
    return points;
}

void mergeCounts(ParitySweep& sweep) {
    for (ParityPoint stated : std::exchange(sweep.points, countDigests(sweep))) {
        stated.digestsPerRank.resize(sweep.rankCount);
        const auto own = std::ranges::find(sweep.points, stated.name, &ParityPoint::name);
        sweep.reportHasOtherCounts |= own == sweep.points.end() || own->digestsPerRank != stated.digestsPerRank;
        if (own == sweep.points.end())
            sweep.points.push_back(stated);
        else
            std::ranges::transform(own->digestsPerRank, stated.digestsPerRank, own->digestsPerRank.begin(),
                                   std::ranges::max);
    }
    sweep.sortPoints();
}

void mergeFlags(ParitySweep& sweep) {
    const auto require = [&](const QString& name, bool holds) {
        sweep.flags.insert(name, sweep.flags.value(name, true) && holds);
    };
    for (const RankFile* file : sweep.rankFiles()) {
        for (const auto& [name, holds] : file->flags.asKeyValueRange())
            require(name, holds);
        for (const QString quantity : {"selected", "lse", "entropy"}) {
            const QString sharded = file->digests.value(QString("logprob.tp%1.").arg(file->ranksInScope) + quantity);
            const QString whole = file->digests.value("logprob.tp1." + quantity);
            if (!sharded.isEmpty() && !whole.isEmpty())
                require(quantity == "entropy" ? "entropy_tp4_equals_tp1" : "tp4_equals_tp1", sharded == whole);
        }
    }
}

QString gapOf(const ParitySweep& sweep, const ParityLaunch& launch, bool hasRankFiles) {
    if (!launch.error.isEmpty())
        return launch.name + " did not finish (" +
               abridged(launch.error.endsWith('.') ? launch.error.chopped(1) : launch.error) + ')';
    if (!hasRankFiles)
        return {};
    if (launch.ranks.empty())
        return launch.name + " has no rank files";
    QStringList absent;
    for (int rank = 0; rank < sweep.rankCount; ++rank) {
        if (!launch.ranks.contains(rank))
            absent << QString::number(rank);
    }
    if (!absent.isEmpty())
        return launch.name + (absent.size() == 1 ? " lacks the file of rank " : " lacks the files of ranks ") +
               listedBriefly(absent);
    for (const ParityPoint& point : sweep.points) {
        if (std::ranges::any_of(launch.ranks,
                                [&](const auto& file) { return !file.second.digests.contains(point.name); }))
            return launch.name + " lacks the point " + point.name;
    }
    return {};
}

} // namespace

ParitySweep assembleSweep(std::optional<ParitySweep> report, std::vector<ParityLaunch> launches) {
    ParitySweep sweep = std::move(report).value_or(ParitySweep());
    const auto written =
        std::ranges::find_if(launches, [](const ParityLaunch& launch) { return !launch.ranks.empty(); });
    if (written == launches.end())
        return sweep;
    for (const QString& planned : written->ranks.begin()->second.plannedSettings)
        addLaunch(sweep, {planned});
    for (ParityLaunch& launch : launches)
        addLaunch(sweep, std::move(launch));
    mergeProvenance(sweep);
    mergeCounts(sweep);
    mergeFlags(sweep);
    return sweep;
}

bool describes(const ParitySweep& report, const ParitySweep& fromRanks) {
    const auto runOf = [](const ParitySweep& sweep) { return sweep.provenance.local.value_or(LocalOrigin()).runId; };
    const auto sameLaunch = [&](const ParityLaunch& launch) { return fromRanks.launch(launch.name) != nullptr; };
    const auto samePoint = [](const ParityPoint& a, const ParityPoint& b) {
        return a.name == b.name && a.digestsPerRank == b.digestsPerRank;
    };
    return runOf(report) == runOf(fromRanks) && report.provenance.commits == fromRanks.provenance.commits &&
           report.provenance.environment == fromRanks.provenance.environment &&
           report.launches.size() == fromRanks.launches.size() && std::ranges::all_of(report.launches, sameLaunch) &&
           std::ranges::equal(report.points, fromRanks.points, samePoint);
}

QStringList gapsOf(const ParitySweep& sweep) {
    const bool hasRankFiles = !sweep.rankFiles().empty();
    QStringList gaps;
    for (const ParityLaunch& launch : sweep.launches)
        gaps << gapOf(sweep, launch, hasRankFiles);
    gaps.removeAll(QString());
    return gaps;
}

} // namespace nightjar
