#include "models/report/team/colleagues_runs.h"

#include "models/core/wording.h"

namespace nightjar {
namespace {

void addRunsOfColleagues(doc::Document& out, const History& history,
                         const std::function<bool(const Reproduction&)>& isMeant) {
    std::vector<doc::Text> runs;
    for (const Reproduction& run : history.reproductions) {
        // One with a log is a bisection, which its finding shows.
        if (run.localBuildId == 0 && run.localArtifactId == 0 && run.log.isEmpty() && isMeant(run))
            runs.push_back(doc::strong(capitalised(outcomeText(run.outcome)) + '.') + " " + run.explanation);
    }
    if (!runs.empty())
        out.heading("Colleagues' runs");
    out.list(std::move(runs));
}

} // namespace

void addColleaguesRuns(doc::Document& out, const History& history, const Build& build, const QString& cell) {
    addRunsOfColleagues(out, history, [&](const Reproduction& run) {
        return run.targetLane == build.lane && run.targetTime == build.generatedAt &&
               (run.cell == cell || run.cell.startsWith(cell + "::"));
    });
}

void addColleaguesRuns(doc::Document& out, const History& history, const Artifact& artifact) {
    addRunsOfColleagues(out, history, [&](const Reproduction& run) { return run.targetArtifactId == artifact.id; });
}

} // namespace nightjar
