#include "models/analysis/findings/evidence.h"

#include "models/analysis/failure_span.h"
#include "models/analysis/versions.h"
#include "models/core/wording.h"

#include <algorithm>

namespace nightjar {
namespace {

/// Whether the build shows the finding's state: before it began, or after.
bool showsState(const Build& build, const Finding& finding, bool after) {
    return std::ranges::all_of(finding.items, [&](const FindingItem& item) {
        const Result* row = build.find(item.cell);
        if (row == nullptr)
            return false;
        if (finding.kind == FindingKind::Failure)
            return row->verdict == (after ? Verdict::Fail : Verdict::Pass);
        return row->value(item.metric) == (after ? item.after : item.before);
    });
}

/// Two builds of one commit on different stacks, of which one shows the change and the other does not.
struct SameCommitPair {
    const Build* own = nullptr;
    const Build* other = nullptr;
    bool otherIsAfter = false;
};

std::optional<SameCommitPair> findSameCommitPair(const Finding& finding, const History& history) {
    std::optional<SameCommitPair> best;
    const auto apart = [](const SameCommitPair& pair) {
        return std::chrono::abs(pair.own->generatedAt - pair.other->generatedAt);
    };
    const BuildList lane = history.inLane(finding.lane);
    for (const Build& other : history.builds) {
        if (other.lane == finding.lane.name || other.lane == localLane ||
            other.project != finding.episode.firstSeen->project || other.commit.id.isEmpty() ||
            history.annotations.exclusionOf(other) != nullptr)
            continue;
        const bool otherIsAfter = showsState(other, finding, true);
        if (!otherIsAfter && !showsState(other, finding, false))
            continue;
        for (const Build* own : lane) {
            const bool ownIsAfter = own->generatedAt >= finding.episode.firstSeen->generatedAt;
            const SameCommitPair pair{own, &other, otherIsAfter};
            if (own->commit.id == other.commit.id && ownIsAfter != otherIsAfter &&
                own->generatedAt <= finding.episode.lastSeen->generatedAt && showsState(*own, finding, ownIsAfter) &&
                !propertyChanges(own->properties, other.properties).empty() && (!best || apart(pair) < apart(*best)))
                best = pair;
        }
    }
    return best;
}

QString onStack(const Build& build) {
    return build.label() +
           (stackText(build.properties).isEmpty() ? QString() : " (" + stackText(build.properties) + ')');
}

QString driftEvidence(const Finding& finding, const SameCommitPair& pair) {
    const QString values = finding.items.size() == 1 ? "value" : "values";
    const QString shows = pair.otherIsAfter ? "already shows the new " : "still shows the old ";
    return capitalised(onStack(*pair.other)) + " has the same commit as " + pair.own->label() + ", and " + shows +
           values + " bit for bit. That clears the commit range, and points at the stack.";
}

} // namespace

void addEvidence(Finding& finding, const History& history) {
    if ((finding.kind != FindingKind::Failure && finding.kind != FindingKind::NumericDrift) ||
        finding.lane.name == localLane)
        return;
    const Episode& episode = finding.episode;
    if (finding.kind == FindingKind::Failure && episode.lastGood == nullptr)
        finding.reference = referenceInOtherLane(history, *episode.firstSeen, finding.items.front().cell);

    // If this lane's own stack stood still, another stack's behaviour cannot explain the change.
    if (episode.lastGood != nullptr &&
        propertyChanges(episode.lastGood->properties, episode.firstSeen->properties).empty())
        return;
    const auto pair = findSameCommitPair(finding, history);
    if (!pair)
        return;
    if (finding.kind == FindingKind::NumericDrift) {
        finding.evidence << driftEvidence(finding, *pair);
    } else {
        // Two failures need not be one fault, so this says less than equal bits do.
        finding.evidence << capitalised(onStack(*pair->other)) + " has the same commit as " + pair->own->label() +
                                ", and " + (pair->otherIsAfter ? "fails" : "passes") +
                                " there. That points at the stack rather than the commit.";
    }
}

} // namespace nightjar
