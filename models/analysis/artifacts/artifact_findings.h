#pragma once

#include "models/analysis/artifacts/assessment.h"
#include "models/core/history.h"

namespace nightjar {

/// Artifacts of one set-up that fail in the same place, or are incomplete, with no clean one between them.
struct ArtifactFinding {
    QString id{};
    FindingKind kind = FindingKind::Failure; ///< or Missing
    std::vector<const Artifact*> members{};  ///< oldest first
    Assessment newest{};
    const Artifact* lastGood = nullptr;
    const Artifact* recovered = nullptr;
    Triage triage{};

    bool isActive() const { return recovered == nullptr; }
    /// Where it is listed, beside the lanes of the nightly.
    QString lane() const { return members.front()->sweep() != nullptr ? "parity" : "checks"; }
    /// Any member's id will do, so that an id stays good when an edited date joins two findings.
    bool answersTo(const QString& name) const;
    /// Without a full stop.
    QString headline() const;
    /// How often it was seen, what was last good, and whether it is over.
    QStringList course() const;
    QStringList sentences() const { return QStringList{newest.reason} + course() + newest.warnings; }
};

/// Whether `later` passes where `bad` failed, or is whole where it was incomplete, and tests all that it did there.
bool settles(const Artifact& later, const Artifact& bad);

/// Newest first. A run with a deliberate fault makes no finding and ends none.
std::vector<ArtifactFinding> findInArtifacts(const History& history);

/// The commit and each part of the environment that both state and that differ, as before and after.
QMap<QString, std::pair<QString, QString>> changesBetween(const Provenance& before, const Provenance& after);

} // namespace nightjar
