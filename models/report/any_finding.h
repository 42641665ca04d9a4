#pragma once

#include "models/analysis/analysis.h"

namespace nightjar {

/// A finding about builds, or one about artifacts.
using AnyFinding = std::variant<const Finding*, const ArtifactFinding*>;

/// What lists and triage need of either.
struct FindingBrief {
    QString id;
    FindingKind kind = FindingKind::Failure;
    QString lane;
    QString firstSeen; ///< "gate 2026-09-02"
    bool isActive = false;
    QString activity;
    Triage triage;
    QString headline;
    QStringList names;                     ///< of its cells or points
    std::optional<FindingAnchor> anchor{}; ///< to be stored with its triage
};

FindingBrief briefOf(const Analysis& analysis, AnyFinding finding);
QStringList sentencesOf(const Analysis& analysis, AnyFinding finding);

/// Most urgent first.
std::vector<AnyFinding> allFindings(const Analysis& analysis);

/// Throws InputError.
AnyFinding requireAnyFinding(const Analysis& analysis, const QString& id);

/// The artifact of that name, or the newest of the finding with that id. Null if the text names neither sort of
/// thing, or a finding about builds. Throws InputError if there is none.
const Artifact* artifactNamed(const Analysis& analysis, const QString& text);

} // namespace nightjar
