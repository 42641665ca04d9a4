#pragma once

#include "models/analysis/analysis.h"

// The pass rule. `nightjar check`, the Overview, summaries and JUnit all ask here.
namespace nightjar {

/// How old a lane's newest build may be.
struct MaxAge {
    enum class Rule { ByRhythm, Days, None };
    Rule rule = Rule::ByRhythm;
    double days = 0;
};

/// How a lane stands, with the sweeps and kernel checks of its project.
struct Standing {
    QString lane;
    const Build* latest = nullptr;          ///< the newest that counts; null if none does
    std::vector<const Finding*> problems{}; ///< those that fail the check, most urgent first
    BuildList misdated{};                   ///< dated in the future, so that nothing can judge them
    bool isStale = false;
    Timestamp today{};
    std::vector<const Finding*> unconfirmed{}; ///< open problems that may yet prove to be spikes
    qsizetype buildCount = 0;
    const Build* lostGpu = nullptr; ///< the last run on a GPU, if the runner has since fallen back to the CPU

    bool latestFails() const;
    bool passes() const {
        return !latestFails() && problems.empty() && misdated.empty() && !isStale && lostGpu == nullptr;
    }
};

/// Of every set-up of the lane with exactly this name. Experiments and excluded builds do not count.
Standing standingOf(const Analysis& analysis, const QString& lane, Timestamp today, MaxAge maxAge = {});

/// The same for the lane that a user names, or the default one. Throws InputError if there is nothing to judge.
Standing checkLane(const Analysis& analysis, const QString& name, Timestamp today, MaxAge maxAge = {});

/// Whether the newest of a lane's builds is overdue. A lane that runs for each commit never is.
bool isOverdue(const BuildList& lane, Timestamp today);

} // namespace nightjar
