#pragma once

#include "models/analysis/findings/finding.h"
#include "models/analysis/profiles/stored_profiles.h"
#include "models/core/history.h"
#include "models/experiments/bisection/candidates.h"
#include "models/readers/traces/trace.h"

// "Profile both": two commits or versions, run once more under a profiler. These runs are never among the timed ones.
namespace nightjar {

struct CaptureRequest {
    ProjectCommand command{};
    QString before{}; ///< revisions, or versions of a package
    QString after{};
    QString trace{};   ///< the file or folder that the command writes; without one, PyTorch's profiler is brought in
    QString subject{}; ///< the finding or experiment that keeps the result; without one, it is not stored
    /// For versions: makes a command that runs in their environments, out of the lane's. It may ask the index.
    std::function<ProjectCommand(const ProjectCommand&, Shell&)> inEnvironments{};
};

/// The culprit and the one before it, if a bisection found one; else the finding's own two commits. The command is
/// its lane's, if one is saved. Throws InputError.
CaptureRequest captureRequestFor(const QString& databasePath, const HistoryPtr& history, const Finding& finding);
/// The same for an experiment, by its id; nothing if there is none. A database never chooses what runs, so only one
/// that is about a finding comes with a command.
std::optional<CaptureRequest> captureRequestFor(const QString& databasePath, const QString& experimentId);

/// Gives before and after. The raw traces are kept in the cache folder. Throws Stopped and nightjar::Error.
std::vector<Profile> captureProfiles(CaptureRequest request, const QString& databasePath, Shell& shell);

/// A capture of two other commits says nothing about a culprit, unless they are the finding's own ends.
ProfileScope profileScopeOf(const History& history, const Finding& finding, const QString& cell = {});

} // namespace nightjar
