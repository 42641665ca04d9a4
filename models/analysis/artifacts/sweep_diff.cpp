#include "models/analysis/artifacts/sweep_diff.h"

#include "models/analysis/artifacts/assessment.h"
#include "models/core/wording.h"

#include <QSet>

#include <algorithm>

namespace nightjar {
namespace {

using DiffChange = SweepDifference::Change;

SweepDifference plainDifference(const QString& what, const QString& before, const QString& after) {
    return {what, before, after, before == after ? DiffChange::Same : DiffChange::Changed};
}

DiffChange healthChange(bool wasBad, bool isBad) {
    return wasBad == isBad ? DiffChange::Same : isBad ? DiffChange::Worse : DiffChange::Better;
}

QStringList settingsOnlyIn(const ParitySweep& sweep, const ParitySweep& other) {
    QStringList texts;
    for (const ParityLaunch& launch : sweep.launches)
        texts << variablesText(launch.variables);
    for (const ParityLaunch& launch : other.launches)
        texts.removeAll(variablesText(launch.variables));
    texts.removeDuplicates();
    return texts;
}

/// Rank by rank, under the settings that both have. Nothing if no pair can be compared.
std::optional<bool> haveSameBits(const ParitySweep& before, const ParitySweep& after, const QString& point) {
    const auto digestsOf = [&](const ParitySweep& sweep) {
        std::map<std::tuple<QString, QString, int>, QSet<QString>> digests;
        for (const RankFile* file : sweep.rankFiles()) {
            if (file->digests.contains(point))
                digests[{file->digestDomain(), variablesText(file->variables), file->rank}]
                    << file->digests.value(point);
        }
        return digests;
    };
    std::optional<bool> same;
    const auto later = digestsOf(after);
    for (const auto& [key, digests] : digestsOf(before)) {
        if (later.contains(key))
            same = same.value_or(true) && later.at(key) == digests;
    }
    return same;
}

SweepDifference pointDifference(const ParitySweep& before, const ParitySweep& after, const QString& name) {
    const ParityPoint* was = before.point(name);
    const ParityPoint* is = after.point(name);
    SweepDifference row = plainDifference(name, pointStateText(was), pointStateText(is));
    if (was == nullptr || is == nullptr)
        return row;
    if (!is->isControl() && was->varies() != is->varies())
        row.change = healthChange(was->varies(), is->varies());
    const auto same = haveSameBits(before, after, name);
    row.remark = !same ? "bits not comparable" : *same ? "same bits" : "other bits";
    if (same == false && row.change == DiffChange::Same)
        row.change = DiffChange::Changed;
    return row;
}

} // namespace

QString pointStateText(const ParityPoint* point) {
    const int most = point != nullptr && !point->digestsPerRank.empty() ? std::ranges::max(point->digestsPerRank) : 0;
    return most == 0 ? "not tested" : most == 1 ? "invariant" : "varies (" + counted(most, "digest") + ')';
}

std::vector<SweepDifference> diffSweeps(const Artifact& before, const Artifact& after) {
    const auto& first = std::get<ParitySweep>(before.content);
    const auto& second = std::get<ParitySweep>(after.content);
    const auto verdictOf = [](const Artifact& artifact) {
        return assess(artifact).verdict.value_or(ArtifactVerdict::Inconclusive);
    };
    const ArtifactVerdict was = verdictOf(before);
    const ArtifactVerdict is = verdictOf(after);
    std::vector rows{plainDifference("verdict", nameOf(was), nameOf(is)),
                     plainDifference("commit", first.provenance.commitLabel(), second.provenance.commitLabel())};
    if (was != ArtifactVerdict::Inconclusive && is != ArtifactVerdict::Inconclusive)
        rows.front().change = healthChange(was == ArtifactVerdict::Fail, is == ArtifactVerdict::Fail);

    QStringList parts = first.provenance.environment.keys() + second.provenance.environment.keys();
    parts.removeDuplicates();
    for (const QString& part : parts)
        rows.push_back(
            plainDifference(part, first.provenance.environment.value(part), second.provenance.environment.value(part)));
    rows.push_back(
        plainDifference("settings", QString::number(first.settingCount()), QString::number(second.settingCount())));
    for (const QString& setting : settingsOnlyIn(first, second))
        rows.push_back(plainDifference(setting, "launched", "not launched"));
    for (const QString& setting : settingsOnlyIn(second, first))
        rows.push_back(plainDifference(setting, "not launched", "launched"));
    for (const QString& name : pointsOfAll({&first, &second}))
        rows.push_back(pointDifference(first, second, name));
    return rows;
}

} // namespace nightjar
