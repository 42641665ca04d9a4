#include "models/analysis/failure_span.h"

#include "models/analysis/findings/verdict_changes.h"

#include <algorithm>

namespace nightjar {
namespace {

Verdict verdictIn(const Build& build, const QString& cell) {
    const Result* result = build.find(cell);
    return result != nullptr ? result->verdict : Verdict::Skip;
}

} // namespace

FailureSpan failureSpan(const History& history, const Build& build, const QString& cell) {
    FailureSpan span;
    for (const Build* other : history.inLane(laneOf(build))) {
        const Verdict verdict = passedWithoutRow(*other, cell) ? Verdict::Pass : verdictIn(*other, cell);
        const bool isAside =
            other != &build && (other->rerunsOlderCode || other->isExperiment() != build.isExperiment());
        if (verdict == Verdict::Skip || isAside ||
            (other != &build && history.annotations.exclusionOf(*other, cell) != nullptr))
            continue;
        if (verdict == Verdict::Fail) {
            if (span.failingBuilds++ == 0)
                span.firstBad = other;
        } else if (other->generatedAt < build.generatedAt) {
            span = {.lastGood = other};
        } else {
            span.recovered = other;
            break;
        }
    }
    return span;
}

const Build* referenceInOtherLane(const History& history, const Build& build, const QString& cell) {
    const auto rank = [&](const Build* other) {
        const bool sameCommit = !build.commit.id.isEmpty() && other->commit.id == build.commit.id;
        const bool earlier = other->generatedAt <= build.generatedAt;
        return std::tuple(sameCommit, earlier, -std::chrono::abs(other->generatedAt - build.generatedAt));
    };
    BuildList candidates = history.allBuilds();
    std::erase_if(candidates, [&](const Build* other) {
        const bool comparable = std::get<0>(rank(other)) || std::get<1>(rank(other));
        return build.lane == localLane || other->lane == localLane || other->lane == build.lane ||
               other->project != build.project || !comparable || verdictIn(*other, cell) != Verdict::Pass ||
               history.annotations.exclusionOf(*other, cell) != nullptr;
    });
    return candidates.empty() ? nullptr : *std::ranges::max_element(candidates, {}, rank);
}

} // namespace nightjar
