#pragma once

#include "models/experiments/bisection/target_shell.h"
#include "models/experiments/bisection/work_tree.h"

#include <map>

// The commits of a git repository. The user's checkout is only ever read.
namespace nightjar {

/// Sets the repository that holds `folder`, and the folder within it. False if there is none.
bool locateIn(ProjectCommand& command, const QString& folder, Shell& shell);

/// What is checked out, with the page of its repository if that is known. Empty before the first commit.
Commit headOf(const QString& repository, Shell& shell);
bool hasUncommittedChanges(const QString& repository, Shell& shell);

/// Those after `good` up to `bad`, newest first, from whichever of the user's repositories has both. It takes a moment
/// the first time, and may be called on any thread.
std::vector<Candidate> commitsAtHand(const QString& good, const QString& bad);

class Commits : public Candidates {
public:
    explicit Commits(ProjectCommand command) : m_command(std::move(command)) {}

    /// Throws InputError.
    Candidate named(const QString& revision, Shell& shell) const;

    std::vector<Candidate> between(const QString& good, const QString& bad, Shell& shell) override;
    std::vector<Candidate> inside(const Candidate& lastGood, const Candidate& firstBad, Shell& shell) override;
    void prepare(const Candidate& candidate, const QString& folder, Shell& shell) override;
    CommandRun run(const Candidate& candidate, const QString& folder, std::chrono::duration<double> limit,
                   Shell& shell) override;

private:
    /// Empty unless `good` is an ancestor of `bad`.
    std::vector<Candidate> lineFrom(const Candidate& good, const QString& bad, Shell& shell) const;
    /// Here or, from the first call on, on the command's target.
    WorkTree& treeAt(const QString& folder, Shell& shell);

    ProjectCommand m_command;
    std::unique_ptr<TargetShell> m_target;
    std::map<QString, WorkTree> m_trees;
};

} // namespace nightjar
