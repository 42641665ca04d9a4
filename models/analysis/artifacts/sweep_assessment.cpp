#include "models/analysis/artifacts/sweep_assessment.h"

#include "models/analysis/artifacts/attribution.h"
#include "models/core/wording.h"
#include "models/readers/artifacts/sweep_assembly.h"

#include <algorithm>

namespace nightjar {
namespace {

bool ranksDiffer(const ParitySweep& sweep, const ParityPoint& point) {
    return point.ranksDisagree || std::ranges::any_of(sweep.launches, [&](const ParityLaunch& launch) {
               QStringList digests;
               for (const auto& [rank, file] : launch.ranks)
                   digests << file.digests.value(point.name);
               digests.removeAll(QString());
               return digests.count(digests.value(0)) < digests.size();
           });
}

/// By the runner's own rule.
Assessment judgeSweep(const ParitySweep& sweep, const QStringList& gaps) {
    runner::parity::SweepEvidence evidence{.settings = sweep.settingCount(),
                                           .tp4_equals_tp1 = sweep.flag("tp4_equals_tp1")};
    for (const ParityPoint& point : sweep.points)
        evidence.points.push_back(
            {point.name.toStdString(), std::ranges::max(point.digestsPerRank), ranksDiffer(sweep, point)});
    for (const QString& gap : gaps)
        evidence.gaps.push_back(gap.toStdString());
    if (const ParityPoint* first = sweep.point(varyingPoints(sweep).value(0)); first != nullptr && first->varies()) {
        if (const QString departures = attribute(groupByDigest(sweep, *first)).departures; !departures.isEmpty())
            evidence.cause = "it changes with " + departures.toStdString();
    }

    const runner::parity::SweepJudgement judgement = judge_sweep(evidence);
    Assessment assessment{fromName<ArtifactVerdict>(QString::fromUtf8(QByteArrayView(name_of(judgement.verdict)))),
                          QString::fromStdString(judgement.reason)};
    for (const std::string& point : judgement.failing_points)
        assessment.failing << QString::fromStdString(point);
    return assessment;
}

QStringList mixtureWarnings(const ParitySweep& sweep) {
    std::map<QString, QStringList> valuesOf;
    for (const RankFile* file : sweep.rankFiles()) {
        const auto circumstances = circumstancesOf(*file);
        for (const auto& [name, value] : circumstances.asKeyValueRange()) {
            if (!value.isEmpty() && !valuesOf[name].contains(value))
                valuesOf[name] << value;
        }
    }
    valuesOf["commit"] = sweep.provenance.commits;
    QStringList warnings;
    for (auto& [name, values] : valuesOf) {
        if (values.size() < 2)
            continue;
        const bool isHash = name == "commit" || name == "binary";
        for (QString& value : values)
            value = isHash ? value.left(8) : value;
        const QString what = name == "binary" ? "provider binaries" : isHash ? "commits" : "environments, by " + name;
        const bool countedApart = name == "gpu" || name == "provider" || name == "token count";
        warnings << "The launches mix " + QString::number(values.size()) + ' ' + what + " (" + listedBriefly(values) +
                        ")." + (countedApart ? " Digests were compared only within each." : "");
    }
    return warnings;
}

QStringList sweepWarnings(const ParitySweep& sweep, const Assessment& assessment) {
    QStringList warnings = mixtureWarnings(sweep);
    if (assessment.verdict == ArtifactVerdict::Fail && !assessment.gaps.isEmpty())
        warnings << "The sweep is also incomplete: " + listedBriefly(assessment.gaps) + '.';
    if (const auto files = sweep.rankFiles(); !files.empty() && files.front()->ranksInScope > sweep.rankCount)
        warnings << QString("The files' scope names %1 ranks, but they cover only %2.")
                        .arg(files.front()->ranksInScope)
                        .arg(sweep.rankCount);
    if (sweep.reportHasOtherCounts && assessment.gaps.isEmpty())
        warnings << "The report's counts differ from those of its rank files; the higher of each is shown.";
    if (sweep.flag("full_logits_match_gathered") == false && !sweep.provenance.local)
        warnings << "The unsharded logits differ from the gathered shards.";
    if (sweep.flag("entropy_tiled_tp4_equals_tp1") == false)
        warnings << "The entropy summed tile by tile differs between TP4 and TP1, though it should not.";
    // A dirty tree or mixed commits are reason enough for the report's "false", and have their own warnings.
    const bool provenanceFails = sweep.provenance.treeDirty || sweep.provenance.commits.size() > 1;
    const bool passes = assessment.verdict == ArtifactVerdict::Pass;
    if (sweep.flag("passed") == !passes && !(passes && provenanceFails))
        warnings << QString("The report says passed: %1, which its evidence does not bear out.")
                        .arg(passes ? "false" : "true");
    return warnings;
}

} // namespace

QStringList varyingPoints(const ParitySweep& sweep) {
    QStringList names;
    for (const ParityPoint& point : sweep.points) {
        if (point.varies() && !point.isControl())
            names << point.name;
    }
    return names;
}

Assessment assessSweep(const ParitySweep& sweep) {
    const QStringList gaps = gapsOf(sweep);

    Assessment assessment = judgeSweep(sweep, gaps);
    assessment.gaps = gaps;
    assessment.warnings = sweepWarnings(sweep, assessment);
    if (!gaps.isEmpty() && !sweep.provenance.local) {
        assessment.notes << (sweep.hasReport
                                 ? "There is a report, so the files may only have been left out of a copy."
                                 : "A launch that fails usually aborts before it writes, so look in its log.");
    }
    if (sweep.flag("full_logits_match_gathered") == false && sweep.provenance.local)
        assessment.notes << "The unsharded logits differ from the gathered shards, which does not fail a sweep: the "
                            "matrix library may sum a wider product in another order.";
    if (sweep.flag("entropy_tp4_equals_tp1") == false)
        assessment.notes
            << "Entropy differs between TP4 and TP1, as expected: four shards group its sum differently from one.";
    return assessment;
}

QString meaningOfFlag(const QString& name) {
    static const QMap<QString, QString> meanings{
        {"tp4_equals_tp1", "Whether logprobs over a vocabulary in four shards equal those over the whole."},
        {"entropy_tp4_equals_tp1", "Normally false: four shards group the entropy's sum differently from one."},
        {"entropy_tiled_tp4_equals_tp1", "Summed tile by tile, the entropy has one grouping, and so should be equal."},
        {"full_logits_match_gathered", "Whether the unsharded logits equal the gathered shards."},
        {"passed", "The report's own verdict, which ignores the control."}};
    return meanings.value(name);
}

} // namespace nightjar
