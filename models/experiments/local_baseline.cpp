#include "models/experiments/local_baseline.h"

namespace nightjar {
namespace {

auto setupOfRun(const Build& run, const QString& cell) {
    const LocalEnvironment where = run.local.value_or(LocalEnvironment());
    const LocalResult how = run.find(cell)->local.value_or(LocalResult());
    return std::tuple(where.backend, where.device, where.seed, where.runnerVersion, where.environment, how.scale,
                      how.ranks);
}

} // namespace

bool canBeBaseline(const Build& run, const QString& cell) {
    const Result* row = run.find(cell);
    return row != nullptr && run.local && row->verdict == Verdict::Pass && !run.hasInjectedFault();
}

std::vector<const Result*> localBaseline(const History& history, const Build& run, const QString& cell) {
    std::vector<const Result*> rows;
    for (const Build* earlier : history.inLane(localLane)) {
        if (earlier->generatedAt >= run.generatedAt || !canBeBaseline(*earlier, cell) ||
            setupOfRun(*earlier, cell) != setupOfRun(run, cell))
            continue;
        if (history.annotations.acceptedBaselines.contains({cell, earlier->generatedAt}))
            rows.clear();
        rows.push_back(earlier->find(cell));
    }
    return rows;
}

} // namespace nightjar
