#pragma once

#include "models/experiments/bisection/bisection.h"

// The versions of a Python package, as the candidates of a bisection.
namespace nightjar {

/// For a command whose `package` is named. Throws InputError.
std::unique_ptr<Candidates> packageVersions(const ProjectCommand& command);
/// Within the folder that a version was prepared in, if the search has a commit.
inline QString workTreeOfVersion(const QString& folder) {
    return folder + "/tree";
}

/// The packages whose versions `record` notes. A database may pick among these, and never names another.
const QStringList& wellKnownPackages();
/// Those of them whose release differs between the finding's last good and first bad build.
QStringList packagesChangedIn(const Finding& finding);
/// Whether there are some, and no commits to search.
bool onlyPackagesChangedIn(const Finding& finding);
/// Whether the finding's cells can be run with no command of the user's.
bool isRunByAorta(const Finding& finding);

/// `command` is where the user stands or, if it has a repository and a set-up, in a work tree of what is checked out.
/// These ask the index, and throw InputError and EnvironmentError.
Bisection planVersionBisection(BisectionRequest request, Shell& shell);
/// What the request leaves empty comes from the finding: the package, its ends, and the packages beside it.
Bisection planVersionBisection(const History& history, const Finding& finding, BisectionRequest request, Shell& shell);

/// What a planned search of versions will download, in a sentence. Empty if that is too little to ask about.
QString largeDownloadOf(const Bisection& bisection, Shell& shell);

/// The options of `nightjar bisect` that name it.
QStringList optionsOf(const PackageSearch& package);

} // namespace nightjar
