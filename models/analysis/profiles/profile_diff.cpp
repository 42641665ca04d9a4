#include "models/analysis/profiles/profile_diff.h"

#include "models/analysis/profiles/row_groups.h"
#include "models/core/error.h"
#include "models/core/wording.h"
#include "models/readers/traces/kernel_names.h"

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

using tracing::chanceChange;
using tracing::KeyedRow;
using tracing::meanOfSteps;
using tracing::recurringSteps;
using tracing::RowGroup;
using tracing::RowPair;
using tracing::stepsFarBeyond;

std::vector<double> stepsInPart(const Trace& trace, StepPart part) {
    std::vector<double> steps(trace.stepMs.size());
    for (const TraceRow& row : trace.rows) {
        for (const StepShare& share : row.shares)
            steps[share.step] += row.part == part ? share.exposedMs : 0;
    }
    return steps;
}

double meanInPart(const Trace& trace, StepPart part) {
    return meanOfSteps(stepsInPart(trace, part));
}

/// A collective ends on all ranks at once, so the rank that spends least time in them is the one that came last.
std::size_t criticalRankOf(const Profile& profile) {
    const auto lateness = [](const std::shared_ptr<const Trace>& trace) {
        return std::pair(-meanInPart(*trace, StepPart::Communication),
                         meanOfSteps(trace->stepMs) - meanInPart(*trace, StepPart::Idle));
    };
    return static_cast<std::size_t>(std::ranges::max_element(profile.ranks, {}, lateness) - profile.ranks.begin());
}

QString rankName(const Trace& trace) {
    return trace.rank >= 0 ? "rank " + QString::number(trace.rank) : trace.source.section('/', -1);
}

std::optional<Straggler> stragglerIn(const Profile& profile) {
    const Trace& late = *profile.ranks[criticalRankOf(profile)];
    const std::vector<double> own = stepsInPart(late, StepPart::Communication);
    const double least = (own.size() > 1 ? 0.05 : 0.15) * meanOfSteps(late.stepMs);
    std::vector<double> waits;
    std::size_t waiting = 0;
    for (const auto& other : profile.ranks) {
        if (other.get() == &late)
            continue;
        const std::vector<double> theirs = stepsInPart(*other, StepPart::Communication);
        waits.push_back(meanOfSteps(theirs) - meanOfSteps(own));
        const bool isReal =
            waits.back() > chanceChange(own, theirs, 0.05) || stepsFarBeyond(own, theirs, 1) >= recurringSteps;
        waiting += isReal && waits.back() > least ? 1 : 0;
    }
    if (2 * waiting <= waits.size())
        return std::nullopt;
    return Straggler{rankName(late), late.rank, median(waits)};
}

/// Where no trace states the size of the run, its highest rank and the traces of the other side show it.
QString missingRanksOf(const Profile& profile, qsizetype otherTraces) {
    qsizetype size = 0;
    for (const auto& trace : profile.ranks)
        size = std::max<qsizetype>(size, trace->worldSize);
    const qsizetype traces = std::ssize(profile.ranks);
    if (size == 0)
        size = std::max<qsizetype>(otherTraces, traces > 1 ? profile.ranks.back()->rank + 1 : 0);
    if (size <= traces)
        return {};
    if (profile.ranks.front()->rank < 0)
        return counted(size - traces, "other rank");
    QStringList gaps;
    qsizetype next = 0;
    const auto skipTo = [&](qsizetype rank) {
        if (rank - next > 2)
            gaps << QString("%1 to %2").arg(next).arg(rank - 1);
        for (qsizetype one = next; rank - next <= 2 && one < rank; ++one)
            gaps << QString::number(one);
        next = rank + 1;
    };
    for (const auto& trace : profile.ranks)
        skipTo(trace->rank);
    skipTo(size);
    return (size - traces == 1 ? "rank " : "ranks ") + listedBriefly(gaps);
}

ProfileSide sideOf(const Profile& profile, std::size_t rank, qsizetype otherTraces) {
    ProfileSide side{profile.label, profile.ranks[rank], static_cast<int>(profile.ranks.size()), stragglerIn(profile),
                     profile.notes};
    side.notes << side.trace->notes;
    side.missingRanks = missingRanksOf(profile, otherTraces);
    if (side.rankCount > 1 && !side.missingRanks.isEmpty())
        side.notes << "There is no trace of " + side.missingRanks + '.';
    if (side.rankCount > 1)
        side.notes
            << QString("Of %1 traces, the figures are those of %2.").arg(side.rankCount).arg(rankName(*side.trace));
    if (side.trace->hasOnlyTotals())
        side.notes << "The file has only totals: no steps and no idle time, and kernels that overlap count twice.";
    if (side.trace->isOfCpu)
        side.notes << QString("The trace has no GPU work, so operators stand in for kernels.") +
                          (side.trace->missesGpu ? " The machine has a GPU, whose work may not have been recorded."
                                                 : "");
    return side;
}

std::size_t rankLike(const Profile& profile, const Profile& other, std::size_t index) {
    const int rank = other.ranks[index]->rank;
    const auto same = std::ranges::find(profile.ranks, rank, [](const auto& trace) { return trace->rank; });
    if (rank >= 0 && same != profile.ranks.end())
        return static_cast<std::size_t>(same - profile.ranks.begin());
    return criticalRankOf(profile);
}

/// What communication costs when nobody is waited for: in each step, the least of any rank.
double unavoidableCommunication(const Profile& profile) {
    std::vector<double> least = stepsInPart(*profile.ranks.front(), StepPart::Communication);
    for (const auto& trace : profile.ranks) {
        const std::vector<double> steps = stepsInPart(*trace, StepPart::Communication);
        if (steps.size() != least.size())
            return meanInPart(*profile.ranks[criticalRankOf(profile)], StepPart::Communication);
        std::ranges::transform(least, steps, least.begin(), std::ranges::min);
    }
    return meanOfSteps(least);
}

void spareWaitingRanks(ProfileDiff& diff, const Profile& before, const Profile& after) {
    const auto isCommunication = [](const ProfileCause& cause) { return cause.kind == CauseKind::Communication; };
    const double change = diff.after.msIn(StepPart::Communication) - diff.before.msIn(StepPart::Communication);
    if (std::ranges::none_of(diff.causes, isCommunication))
        return;
    if (std::min(before.ranks.size(), after.ranks.size()) < 2) {
        diff.notes << "Communication includes waiting for other ranks. With a trace of each, the straggler is named.";
    } else if ((unavoidableCommunication(after) - unavoidableCommunication(before)) / change < 0.5) {
        std::erase_if(diff.causes, isCommunication);
        diff.notes << "Communication itself is not the cause: this rank waits " + roundedText(std::abs(change), 3) +
                          (change > 0 ? " ms more" : " ms less") + " for others.";
    }
}

/// A collective that takes longer may be waiting for a rank that has no trace. Waiting does not change its launches,
/// its inputs or how much of it is hidden, so those remain causes.
void doubtCommunication(ProfileDiff& diff) {
    const double change = diff.after.msIn(StepPart::Communication) - diff.before.msIn(StepPart::Communication);
    const QString& missing = (change > 0 ? diff.after : diff.before).missingRanks;
    const auto mayBeWaiting = [](const ProfileCause& cause) {
        return cause.kind == CauseKind::Communication && !cause.isOverlap && cause.shapes.before.isEmpty() &&
               cause.type.before.isEmpty() && std::abs(cause.calls.after - cause.calls.before) < 1e-6;
    };
    if (missing.isEmpty() || std::ranges::none_of(diff.causes, mayBeWaiting))
        return;
    Contribution wait{missing};
    for (const ProfileCause& cause : diff.causes)
        wait.changeMs += mayBeWaiting(cause) ? cause.changeMs : 0;
    std::erase_if(diff.causes, mayBeWaiting);
    diff.possibleWait = wait;
    diff.scope.reset();
}

ProfileNode nodeOf(const QString& name, StepPart part, const RowPair& rows) {
    using tracing::sumOf;
    return {name,
            name,
            part,
            {sumOf(rows.before, &KeyedRow::exposedMs), sumOf(rows.after, &KeyedRow::exposedMs)},
            {sumOf(rows.before, &KeyedRow::calls), sumOf(rows.after, &KeyedRow::calls)}};
}

void sortByChange(std::vector<ProfileNode>& nodes) {
    std::ranges::stable_sort(nodes, std::greater(), [](const ProfileNode& node) { return std::abs(node.changeMs()); });
}

std::vector<ProfileNode> kernelNodes(StepPart part, const RowPair& rows) {
    std::vector<ProfileNode> nodes;
    for (const auto& [kernel, ofKernel] : rows.splitBy(&KeyedRow::kernel)) {
        const QString& name = (ofKernel.after.empty() ? ofKernel.before : ofKernel.after).front().row->name;
        nodes.push_back(nodeOf(shortKernelName(name), part, ofKernel));
        nodes.back().fullName = name;
    }
    sortByChange(nodes);
    return nodes;
}

std::vector<ProfileNode> treeOfGroups(const std::vector<RowGroup>& groups) {
    std::vector<ProfileNode> tree;
    for (const RowGroup& group : groups) {
        if (group.part == StepPart::Wait)
            continue;
        const bool isIdle = group.part == StepPart::Idle;
        ProfileNode node = nodeOf(isIdle                            ? "Idle"
                                  : group.part == StepPart::Outside ? "Launched outside the steps"
                                                                    : group.name,
                                  group.part, group.rows);
        if (isIdle || group.isRewritten) {
            const auto key = [&](const KeyedRow& keyed) {
                return isIdle ? tracing::hostActivityOf(*keyed.row) : keyed.op;
            };
            for (const auto& [name, rows] : group.rows.splitBy(key)) {
                node.children.push_back(nodeOf(name, group.part, rows));
                node.children.back().children = isIdle ? std::vector<ProfileNode>() : kernelNodes(group.part, rows);
            }
            sortByChange(node.children);
        } else if (group.part != StepPart::Outside) {
            node.children = kernelNodes(group.part, group.rows);
        }
        if (node.ms.before + node.ms.after + node.calls.before + node.calls.after > 0)
            tree.push_back(std::move(node));
    }
    sortByChange(tree);
    return tree;
}

double explainedByWork(const ProfileDiff& diff) {
    double ms = 0;
    for (const ProfileCause& cause : diff.causes)
        ms += cause.kind < CauseKind::Communication ? cause.changeMs : 0;
    return ms;
}

double explainedByCauses(const ProfileDiff& diff) {
    double ms = 0;
    for (const ProfileCause& cause : diff.causes)
        ms += cause.changeMs;
    return ms;
}

double workMs(const ProfileSide& side) {
    return side.msIn(StepPart::Compute) + side.msIn(StepPart::Copy);
}

/// Two runs of one program differ by more than the steps of one do: a little in their kernels, and much in whatever
/// depends on the host.
std::optional<double> noiseOfStep(const ProfileDiff& diff, double byChance) {
    const Trace& before = *diff.before.trace;
    const Trace& after = *diff.after.trace;
    if (std::min(before.stepMs.size(), after.stepMs.size()) < 2)
        return std::nullopt;
    const ProfileSide& shorter = diff.changeMs() > 0 ? diff.before : diff.after;
    const double idleChange =
        (diff.changeMs() > 0 ? 1 : -1) * (diff.after.msIn(StepPart::Idle) - diff.before.msIn(StepPart::Idle));
    const double ofWork = (before.isOfCpu ? 0.3 : 0.03) * workMs(shorter) + 0.2 * (shorter.busyMs() - workMs(shorter));
    return std::hypot(byChance, ofWork) + std::clamp(idleChange, 0.0, tracing::idleDriftOf(diff));
}

Judgement judgeProfiles(const ProfileDiff& diff, double byChance) {
    const Trace& before = *diff.before.trace;
    const Trace& after = *diff.after.trace;
    const double change = diff.changeMs();
    const double stepMs = std::min(diff.before.stepMs(), diff.after.stepMs());
    const Judgement changed = change > 0 ? Judgement::Worse : Judgement::Better;
    const double explained = explainedByWork(diff);
    if (!after.isOfCpu && before.stepMs == after.stepMs && diff.before.busyMs() == diff.after.busyMs() &&
        diff.causes.empty())
        return Judgement::Same; // a trace and its copy
    const double byCauses = explainedByCauses(diff);
    if (!diff.noiseMs) {
        const double plainMs = (after.isOfCpu ? 1 : 0.25) * std::min(workMs(diff.before), workMs(diff.after));
        // Idle time and communication vary more than kernels do, but not by half of the step.
        const bool isPlain = (std::abs(explained) > plainMs && change / explained > 0.5) ||
                             (std::abs(change) > (after.isOfCpu ? 1 : 0.5) * stepMs && byCauses / change > 0.5);
        return isPlain ? changed : Judgement::Unclear;
    }
    const auto accountsForIt = [&](double ms) {
        return std::abs(ms) > stepMs / 100 && change / ms > 0.5 && std::abs(change) > byChance;
    };
    if (std::abs(change) > *diff.noiseMs || accountsForIt(explained) || accountsForIt(byCauses))
        return changed;
    // "The same" needs steps that would have shown a change, and nothing that hides one.
    const bool isNarrow = std::abs(change) + byChance < 0.05 * stepMs ||
                          (std::abs(change) < 0.03 * stepMs && std::abs(change) + byChance < 0.1 * stepMs);
    const bool mayHide = before.missesGpu || after.missesGpu || (after.hadWarmUp && !before.hadWarmUp);
    return isNarrow && !mayHide && diff.causes.empty() ? Judgement::Same : Judgement::Unclear;
}

void explain(ProfileDiff& diff, const std::vector<RowGroup>& groups) {
    diff.causes = tracing::findCauses(diff, groups, 1);
    const double workChange = workMs(diff.after) - workMs(diff.before);
    if (diff.noiseMs && std::abs(diff.changeMs()) > *diff.noiseMs && workChange / diff.changeMs() > 0.5 &&
        explainedByWork(diff) / workChange < 0.5)
        diff.causes = tracing::findCauses(diff, groups, 2);
    // Kernels whose records were lost look like fewer launches, and like idle time.
    if (!diff.after.trace->isOfCpu && (diff.before.trace->missesGpu || diff.after.trace->missesGpu))
        std::erase_if(diff.causes, [](const ProfileCause& cause) {
            return cause.kind == CauseKind::Calls || cause.kind == CauseKind::Idle;
        });
    const bool isSlower = diff.changeMs() >= 0;
    const bool hasDirection = std::abs(diff.changeMs()) > diff.noiseMs.value_or(diff.before.stepMs() / 20);
    std::ranges::stable_sort(diff.causes, std::greater(), [&](const ProfileCause& cause) {
        return std::pair(hasDirection && (cause.changeMs > 0) == isSlower, std::abs(cause.changeMs));
    });
    if (diff.causes.empty() || !hasDirection || diff.causes.front().changeMs / diff.changeMs() > 0.8)
        return;
    RowPair all;
    for (const RowGroup& group : groups)
        all.add(group.rows);
    diff.scope = tracing::scopeOfChange(all, {});
}

/// Finds the noise and the causes, and returns the part of the noise that the scatter of the steps gives. Steps that
/// lie far out again and again are the change itself, so then only the other side shows the scatter.
double separateFromNoise(ProfileDiff& diff, const std::vector<RowGroup>& groups) {
    const std::vector<double>& before = diff.before.trace->stepMs;
    const std::vector<double>& after = diff.after.trace->stepMs;
    double byChance = chanceChange(before, after, 0.05);
    diff.noiseMs = noiseOfStep(diff, byChance);
    explain(diff, groups);
    if (!diff.noiseMs || std::abs(diff.changeMs()) > *diff.noiseMs)
        return byChance;
    const bool grew = diff.changeMs() > 0;
    const int farOut = stepsFarBeyond(before, after, explainedByCauses(diff) / diff.changeMs() > 0.5 ? 0.05 : 1);
    const auto steps = std::ssize(grew ? after : before);
    if (farOut > 0 && farOut < steps)
        diff.notes << QString("%1 of the %2 steps %3 took far longer than any step %4.%5")
                          .arg(farOut)
                          .arg(steps)
                          .arg(grew ? "after" : "before", grew ? "before" : "after",
                               farOut < recurringSteps ? " Record more steps to see whether that recurs." : "");
    if (farOut >= recurringSteps) {
        const std::vector<double>& even = grew ? before : after;
        byChance = std::min(byChance, chanceChange(even, even, 0.05));
        diff.noiseMs = noiseOfStep(diff, byChance);
        explain(diff, groups);
    }
    return byChance;
}

/// Totals know nothing of idle time or overlap, so a timeline is brought down to them.
Profile asTotals(Profile profile) {
    for (auto& shared : profile.ranks) {
        if (shared->hasOnlyTotals())
            continue;
        Trace totals = traceOfTotals(TraceFormat::RocprofStatistics, shared->kernels);
        std::tie(totals.source, totals.device, totals.rank) = std::tie(shared->source, shared->device, shared->rank);
        totals.worldSize = shared->worldSize;
        shared = std::make_shared<const Trace>(std::move(totals));
    }
    return profile;
}

} // namespace

double ProfileSide::stepMs() const {
    return meanOfSteps(trace->stepMs);
}

double ProfileSide::msIn(StepPart part) const {
    return meanInPart(*trace, part);
}

ProfileSide describeProfile(const Profile& profile) {
    return sideOf(profile, criticalRankOf(profile), 0);
}

std::vector<ProfileNode> treeOf(const ProfileSide& side) {
    return treeOfGroups(tracing::groupRows(nullptr, *side.trace));
}

ProfileDiff compareProfiles(const Profile& before, const Profile& after) {
    const Trace& first = *before.ranks.front();
    const Trace& second = *after.ranks.front();
    if (first.isOfCpu != second.isOfCpu)
        throw InputError((first.isOfCpu ? before : after).label +
                         " has no GPU work and the other side has, so they cannot be compared");
    const Trace& timeline = first.hasOnlyTotals() ? second : first;
    if (first.hasOnlyTotals() != second.hasOnlyTotals() && timeline.markedSteps == 0)
        return compareProfiles(asTotals(before), asTotals(after));

    // The rank that holds up the slower side, against itself on the other.
    std::size_t rankBefore = criticalRankOf(before);
    std::size_t rankAfter = criticalRankOf(after);
    if (meanOfSteps(after.ranks[rankAfter]->stepMs) >= meanOfSteps(before.ranks[rankBefore]->stepMs))
        rankBefore = rankLike(before, after, rankAfter);
    else
        rankAfter = rankLike(after, before, rankBefore);
    ProfileDiff diff{sideOf(before, rankBefore, std::ssize(after.ranks)),
                     sideOf(after, rankAfter, std::ssize(before.ranks))};
    const Trace& older = *diff.before.trace;
    const Trace& newer = *diff.after.trace;
    if (older.device != newer.device && !older.device.isEmpty() && !newer.device.isEmpty())
        diff.notes << "The GPUs differ: " + older.device + " before, and " + newer.device + " after.";
    diff.isComparable = (older.markedSteps == 0) == (newer.markedSteps == 0);
    if (!diff.isComparable)
        return diff;

    const std::vector<RowGroup> groups = tracing::groupRows(&older, newer);
    diff.tree = treeOfGroups(groups);
    const double byChance = separateFromNoise(diff, groups);
    spareWaitingRanks(diff, before, after);
    diff.judgement = judgeProfiles(diff, byChance);
    doubtCommunication(diff);
    if (diff.judgement == Judgement::Unclear && diff.causes.empty() && !newer.isOfCpu && !newer.hasOnlyTotals() &&
        std::abs(diff.after.busyMs() - diff.before.busyMs()) < std::abs(diff.changeMs()) / 4)
        diff.notes
            << "The GPU's work is as before. What differs is idle time, which varies with the host from run to run.";
    return diff;
}

} // namespace nightjar
