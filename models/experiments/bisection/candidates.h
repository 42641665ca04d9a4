#pragma once

#include "models/core/error.h"
#include "models/experiments/bisection/project_command.h"

#include <vector>

// What a bisection searches: commits, or the versions of a package.
namespace nightjar {

struct Candidate {
    QString id;      ///< a full hash, or a version
    QString title{}; ///< a commit's subject

    QString shortId() const { return isCommitId(id) && id.size() >= 40 ? id.left(8) : id; }
};

/// This one candidate cannot be built. It is skipped with that reason, and is never called bad.
class Unbuildable : public Error {
public:
    using Error::Error;
};

/// Every function may block, and may throw Stopped. An EnvironmentError, as for a full disk or an index that cannot be
/// reached, interrupts the experiment, which can then be resumed.
class Candidates {
public:
    virtual ~Candidates() = default;

    /// In order, from `good` to `bad`, both included. Throws InputError.
    virtual std::vector<Candidate> between(const QString& good, const QString& bad, Shell& shell) = 0;
    /// A finer list behind two neighbours, such as the branch that a merge brought in. Its first should be good, and
    /// its last bad. Empty if there is none.
    virtual std::vector<Candidate> inside(const Candidate& /*lastGood*/, const Candidate& /*firstBad*/, Shell&) {
        return {};
    }
    /// Called once for each candidate that is tried. `folder` is its own and is empty; it is removed with the
    /// experiment, but after a crash run() may be given it again without another prepare(). Throws Unbuildable.
    virtual void prepare(const Candidate& candidate, const QString& folder, Shell& shell) = 0;
    /// One start of the command; see runAndRead(). A `limit` of zero is none.
    virtual CommandRun run(const Candidate& candidate, const QString& folder, std::chrono::duration<double> limit,
                           Shell& shell) = 0;
};

} // namespace nightjar
