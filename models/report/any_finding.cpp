#include "models/report/any_finding.h"

#include "models/analysis/findings/grouping.h"
#include "models/core/build.h"
#include "models/core/overloaded.h"
#include "models/report/finding_text.h"

#include <algorithm>

namespace nightjar {

FindingBrief briefOf(const Analysis& analysis, AnyFinding finding) {
    const auto ofBuilds = [&](const Finding* f) -> FindingBrief {
        return {f->id,         f->kind,          f->lane(), f->episode.firstSeen->label(),
                f->isActive(), activityText(*f), f->triage, headlineOf(analysis, *f),
                f->cells(),    f->anchor()};
    };
    const auto ofArtifacts = [](const ArtifactFinding* f) -> FindingBrief {
        return {f->id,
                f->kind,
                f->lane(),
                f->lane() + ' ' + dateText(f->members.front()->time),
                f->isActive(),
                f->isActive() ? "active" : "recovered",
                f->triage,
                f->headline(),
                f->newest.failing};
    };
    return std::visit(Overloaded{ofBuilds, ofArtifacts}, finding);
}

QStringList sentencesOf(const Analysis& analysis, AnyFinding finding) {
    return std::visit(Overloaded{[&](const Finding* f) { return sentencesOf(analysis, *f); },
                                 [](const ArtifactFinding* f) { return f->sentences(); }},
                      finding);
}

std::vector<AnyFinding> allFindings(const Analysis& analysis) {
    std::vector<AnyFinding> all;
    all.reserve(analysis.findings.size() + analysis.artifactFindings.size());
    for (const Finding& finding : analysis.findings)
        all.emplace_back(&finding);
    for (const ArtifactFinding& finding : analysis.artifactFindings)
        all.emplace_back(&finding);
    const auto urgency =
        Overloaded{[](const Finding* f) { return urgencyOf(f->isActive(), f->triage, isGateLane(f->lane()), f->kind); },
                   [](const ArtifactFinding* f) { return urgencyOf(f->isActive(), f->triage, true, f->kind); }};
    std::ranges::stable_sort(all, {}, [&](AnyFinding finding) { return std::visit(urgency, finding); });
    return all;
}

AnyFinding requireAnyFinding(const Analysis& analysis, const QString& id) {
    for (const ArtifactFinding& finding : analysis.artifactFindings) {
        if (finding.answersTo(id))
            return &finding;
    }
    return &requireFinding(analysis, id);
}

const Artifact* artifactNamed(const Analysis& analysis, const QString& text) {
    if (looksLikeArtifactName(text))
        return &analysis.history->requireArtifact(text);
    if (!looksLikeFindingId(text))
        return nullptr;
    const AnyFinding finding = requireAnyFinding(analysis, text);
    const auto* ofArtifacts = std::get_if<const ArtifactFinding*>(&finding);
    return ofArtifacts != nullptr ? (*ofArtifacts)->members.back() : nullptr;
}

} // namespace nightjar
