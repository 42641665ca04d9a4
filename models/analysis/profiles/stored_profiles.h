#pragma once

#include "models/analysis/findings/finding.h"
#include "models/core/history.h"
#include "models/readers/traces/trace.h"

// The traces that builds, findings and experiments have. What loads them throws nightjar::Error.
namespace nightjar {

/// Those with traces. The empty name stands for the build as a whole.
QStringList tracedCells(const History& history, const Build& build);
std::optional<Profile> profileOfBuild(const History& history, const Build& build, const QString& cell);

/// Of one or two build selectors. Without a cell, it is the only one that all have traces of. Throws InputError.
std::vector<Profile> selectProfiles(const History& history, const QStringList& selectors, const QString& lane,
                                    const QString& cell);

/// Before and after, from the newest "Profile both" whose subject is accepted; else none.
std::vector<Profile> capturedProfiles(const History& history, const std::function<bool(const QString&)>& isSubject);

/// Which of a finding's traces are meant.
struct ProfileScope {
    QString cell{}; ///< empty for any
    /// Once it has culprits, the labels of the two sides that a capture must have.
    std::optional<QList<QStringList>> pairs{};
};

/// Whether profilesOfFinding() has any. It reads nothing.
bool hasProfiles(const History& history, const Finding& finding, const ProfileScope& scope);
/// Those that were captured for it, else those of its last good and first bad build; else none. For a named cell, the
/// builds' traces of that cell come first.
std::vector<Profile> profilesOfFinding(const History& history, const Finding& finding, const ProfileScope& scope);

/// This build's, after that of the latest build before it in its lane that has one.
std::vector<Profile> profilesUpTo(const History& history, const Build& build, const QString& cell);

} // namespace nightjar
