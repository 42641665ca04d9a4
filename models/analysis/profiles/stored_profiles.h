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

/// Whether profilesOfFinding() has any. It reads nothing.
bool hasProfiles(const History& history, const Finding& finding);
/// Those that were captured for it, else those of its last good and first bad build; else none.
std::vector<Profile> profilesOfFinding(const History& history, const Finding& finding);

/// This build's, after that of the latest build before it in its lane that has one.
std::vector<Profile> profilesUpTo(const History& history, const Build& build, const QString& cell);

} // namespace nightjar
