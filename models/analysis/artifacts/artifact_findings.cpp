#include "models/analysis/artifacts/artifact_findings.h"

#include "models/core/wording.h"

#include <algorithm>

namespace nightjar {
namespace {

QString findingIdOf(const Artifact& artifact) {
    return 'F' + artifact.name.mid(1);
}

/// A run of fewer points, settings or cases says nothing about those that it left out.
bool covers(const Artifact& clean, const Artifact& bad, const QStringList& failing) {
    if (const KernelCheck* check = clean.check()) {
        return std::ranges::all_of(failing, [&](const QString& name) {
            return std::ranges::count(check->cases, name, &CheckCase::fullName) > 0;
        });
    }
    const ParitySweep& sweep = *clean.sweep();
    const auto hasPoint = [&](const QString& name) { return sweep.point(name) != nullptr; };
    const auto hasSetting = [&](const ParityLaunch& launch) {
        return sweep.launch(launch.name) != nullptr ||
               std::ranges::any_of(sweep.launches, [&](const ParityLaunch& own) {
                   return !launch.variables.isEmpty() &&
                          variablesText(own.variables) == variablesText(launch.variables);
               });
    };
    return std::ranges::all_of(failing, hasPoint) && std::ranges::all_of(bad.sweep()->launches, hasSetting);
}

/// Follows the artifacts of one set-up through time.
class SetupFindings {
public:
    void add(const Artifact& artifact) {
        const Assessment assessment = assess(artifact);
        const bool passes = assessment.verdict == ArtifactVerdict::Pass;
        for (ArtifactFinding& finding : findings) {
            if (finding.isActive() && settles(artifact, *finding.members.back()))
                finding.recovered = &artifact;
        }
        if (passes)
            m_passed.push_back(&artifact);
        else if (assessment.verdict == ArtifactVerdict::Fail || !assessment.gaps.isEmpty())
            addBad(artifact, assessment);
    }

    std::vector<ArtifactFinding> findings;

private:
    void addBad(const Artifact& artifact, const Assessment& assessment) {
        const auto goesOn = std::ranges::find_if(findings, [&](const ArtifactFinding& finding) {
            return finding.isActive() && finding.newest.failing.value(0) == assessment.failing.value(0);
        });
        ArtifactFinding& finding = goesOn != findings.end() ? *goesOn : findings.emplace_back();
        if (finding.members.empty()) {
            finding.kind = assessment.verdict == ArtifactVerdict::Fail ? FindingKind::Failure : FindingKind::Missing;
            for (const Artifact* good : m_passed)
                finding.lastGood = covers(*good, artifact, assessment.failing) ? good : finding.lastGood;
        }
        finding.members.push_back(&artifact);
        finding.newest = assessment;
    }

    std::vector<const Artifact*> m_passed;
};

/// After the member that has triage, else the one imported first, so that later imports do not rename it.
void nameFinding(ArtifactFinding& finding, const Annotations& annotations) {
    finding.id = findingIdOf(*std::ranges::min(finding.members, {}, [&](const Artifact* member) {
        return std::pair(!annotations.triage.contains(findingIdOf(*member)), member->id);
    }));
    finding.triage = annotations.triage.value(finding.id);
}

QString sinceLastGoodText(const Artifact& good, const Artifact& bad) {
    QStringList parts;
    const auto changes = changesBetween(good.provenance(), bad.provenance());
    for (const auto& [name, values] : changes.asKeyValueRange())
        parts << name + ' ' + values.first + " → " + values.second;
    return "The last to pass is dated " + dateText(good.time) +
           (parts.isEmpty() ? ", and states the same commit and environment."
                            : "; the change coincides with " + listed(parts) + '.');
}

} // namespace

bool ArtifactFinding::answersTo(const QString& name) const {
    return std::ranges::any_of(
        members, [&](const Artifact* member) { return findingIdOf(*member).compare(name, Qt::CaseInsensitive) == 0; });
}

QString ArtifactFinding::headline() const {
    const Artifact& latest = *members.back();
    const QString state = kind == FindingKind::Missing ? (isActive() ? " lacks results" : " lacked results")
                          : isActive()                 ? " fails"
                                                       : " failed";
    return "The " + latest.noun() + state + (newest.failing.isEmpty() ? QString() : " at " + newest.failing.first()) +
           " on " + latest.provenance().setup();
}

QStringList ArtifactFinding::course() const {
    QStringList all;
    if (members.size() > 1)
        all << "Seen " + counted(std::ssize(members), "time") + " since " + dateText(members.front()->time) + '.';
    all << (lastGood != nullptr ? sinceLastGoodText(*lastGood, *members.front())
                                : "No earlier one passed on this set-up.");
    if (recovered != nullptr)
        all << "It is over in the one dated " + dateText(recovered->time) + '.';
    return all;
}

bool settles(const Artifact& later, const Artifact& bad) {
    const Assessment before = assess(bad);
    const Assessment after = assess(later);
    const bool isClean =
        before.verdict == ArtifactVerdict::Fail ? after.verdict == ArtifactVerdict::Pass : after.gaps.isEmpty();
    return isClean && covers(later, bad, before.failing);
}

std::vector<ArtifactFinding> findInArtifacts(const History& history) {
    std::map<QString, SetupFindings> setups;
    for (const Artifact& artifact : history.artifacts) {
        if (artifact.isRepeatable() && !artifact.provenance().hasDeliberateFault())
            setups[artifact.noun() + '\n' + artifact.provenance().setup()].add(artifact);
    }
    std::vector<ArtifactFinding> findings;
    for (auto& [name, setup] : setups)
        std::ranges::move(setup.findings, std::back_inserter(findings));
    for (ArtifactFinding& finding : findings)
        nameFinding(finding, history.annotations);
    std::ranges::stable_sort(findings, std::greater(),
                             [](const ArtifactFinding& finding) { return finding.members.front()->time; });
    return findings;
}

QMap<QString, std::pair<QString, QString>> changesBetween(const Provenance& before, const Provenance& after) {
    QMap<QString, std::pair<QString, QString>> changes;
    if (before.commits != after.commits && !before.commits.isEmpty() && !after.commits.isEmpty())
        changes.insert("commit", {before.commitLabel(), after.commitLabel()});
    for (const auto& [name, value] : before.environment.asKeyValueRange()) {
        if (const QString now = after.environment.value(name); now != value && !now.isEmpty() && !value.isEmpty())
            changes.insert(name, {value, now});
    }
    return changes;
}

} // namespace nightjar
