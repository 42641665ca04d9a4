// Which groups of rows changed by more than the noise, and in what way.
#include "models/analysis/profiles/row_groups.h"
#include "models/readers/traces/kernel_names.h"

#include <QRegularExpression>

#include <algorithm>
#include <cmath>
#include <set>

namespace nightjar::tracing {
namespace {

/// The steps of one run share its clocks, its temperature and its neighbours, so their scatter does not show how far
/// two runs of one program differ. These do.
struct Bar {
    double ofItself = 0; ///< the least change, as a share of the smaller side
    double ofWhole = 0;  ///< and of the GPU's time or, for what waits, of the step
};
constexpr Bar kernelBar{0.08, 0.005};
constexpr Bar kernelBarForOneStep{0.15, 0.02};
constexpr Bar cpuOperatorBar{0.4, 0.05};
constexpr Bar waitingBar{0.3, 0.02};
constexpr Bar waitingBarForOneStep{1, 0.15};

bool haveEqualCalls(const RowPair& rows) {
    return std::abs(rows.change(&KeyedRow::calls)) < 1e-6;
}

std::vector<Contribution> contributionsBy(const RowPair& rows, const std::function<QString(const KeyedRow&)>& key) {
    std::vector<Contribution> parts;
    for (const auto& [name, part] : rows.splitBy(key))
        parts.push_back({name, part.change()});
    const double direction = rows.change() < 0 ? -1 : 1;
    std::ranges::stable_sort(parts, std::greater(),
                             [&](const Contribution& part) { return direction * part.changeMs; });
    return parts;
}

QStringList longestFirst(const RowList& rows, const std::function<QString(const KeyedRow&)>& key) {
    QStringList names;
    for (const Contribution& part : contributionsBy({{}, rows}, key))
        names << part.name;
    return names;
}

QStringList kernelsIn(const RowList& rows) {
    return longestFirst(rows, [](const KeyedRow& keyed) { return keyed.row->name; });
}

std::set<QString> dimensionsIn(const RowList& rows) {
    static const QRegularExpression number(R"(\d+)");
    std::set<QString> dimensions;
    for (const KeyedRow& keyed : rows) {
        for (const QRegularExpressionMatch& match : number.globalMatch(keyed.row->shapes))
            dimensions.insert(match.captured());
    }
    return dimensions;
}

/// Of the first tensor, in the rows that take longest.
QString mainTypeIn(const RowList& rows) {
    return longestFirst(rows,
                        [](const KeyedRow& keyed) { return keyed.row->types.mid(1).section(',', 0, 0).remove(']'); })
        .value(0);
}

void describeInputs(ProfileCause& cause, const RowPair& rows) {
    const auto shapesOf = [](const KeyedRow& keyed) { return keyed.row->shapes; };
    RowPair changed;
    for (const auto& [shapes, ofShapes] : rows.splitBy(shapesOf)) {
        if (shapes.isEmpty())
            continue;
        if (ofShapes.before.empty() || ofShapes.after.empty())
            changed.add(ofShapes);
    }
    const BeforeAfter<QString> type{mainTypeIn(rows.before), mainTypeIn(rows.after)};
    const auto isTensorType = [](const QString& name) {
        return !name.isEmpty() && !name.contains("List") && name != "Scalar";
    };
    if (type.before != type.after && isTensorType(type.before) && isTensorType(type.after))
        cause.type = type;
    // Operators that differ take other arguments anyway.
    if (changed.before.empty() || changed.after.empty() || rows.splitBy(&KeyedRow::op).size() > 1 ||
        sumOf(changed.after, &KeyedRow::runMs) < sumOf(rows.after, &KeyedRow::runMs) / 2)
        return;
    cause.shapes = {longestFirst(changed.before, shapesOf).first(), longestFirst(changed.after, shapesOf).first()};
    const BeforeAfter<std::set<QString>> dimensions{dimensionsIn(changed.before), dimensionsIn(changed.after)};
    BeforeAfter<QStringList> only;
    std::ranges::set_difference(dimensions.before, dimensions.after, std::back_inserter(only.before));
    std::ranges::set_difference(dimensions.after, dimensions.before, std::back_inserter(only.after));
    if (only.before.size() == 1 && only.after.size() == 1)
        cause.dimension = {only.before.first(), only.after.first()};
}

/// For kernels that are launched more often, or less.
CauseKind kindOfShift(const RowPair& rows) {
    double more = 0;
    double fewer = 0;
    double byCalls = 0;
    bool anyCame = false;
    bool anyWent = false;
    for (const auto& [kernel, ofKernel] : rows.splitBy(&KeyedRow::kernel)) {
        const double calls = ofKernel.change(&KeyedRow::calls);
        (calls > 0 ? more : fewer) += std::abs(calls);
        anyCame = anyCame || ofKernel.before.empty();
        anyWent = anyWent || ofKernel.after.empty();
        const double callsBefore = sumOf(ofKernel.before, &KeyedRow::calls);
        byCalls += callsBefore > 0 ? calls * sumOf(ofKernel.before, &KeyedRow::runMs) / callsBefore
                                   : ofKernel.change(&KeyedRow::runMs);
    }
    if ((anyCame && anyWent) || 4 * std::min(more, fewer) >= std::max(more, fewer))
        return CauseKind::Replaced;
    const double change = rows.change(&KeyedRow::runMs);
    return byCalls / change >= 0.5 ? CauseKind::Calls : change > 0 ? CauseKind::Slower : CauseKind::Faster;
}

class CauseFinder {
public:
    CauseFinder(const ProfileDiff& diff, double sensitivity)
        : m_before(*diff.before.trace),
          m_after(*diff.after.trace),
          m_kernelBar(m_after.isOfCpu ? cpuOperatorBar
                      : diff.noiseMs  ? kernelBar
                                      : kernelBarForOneStep),
          m_waitingBar(diff.noiseMs && !m_after.isOfCpu ? waitingBar : waitingBarForOneStep),
          m_busyMs(std::min(diff.before.busyMs(), diff.after.busyMs())),
          m_stepMs(std::min(diff.before.stepMs(), diff.after.stepMs())),
          m_idleDriftMs(idleDriftOf(diff)) {
        m_kernelBar.ofItself /= sensitivity;
    }

    std::vector<ProfileCause> find(const std::vector<RowGroup>& groups) {
        RowPair compute;
        RowPair communication;
        for (const RowGroup& group : groups) {
            if (group.part == StepPart::Compute)
                compute.add(group.rows);
            else if (group.part == StepPart::Communication)
                communication.add(group.rows);
            else if (group.part == StepPart::Wait)
                m_waits = group.rows;
        }
        // Kernels that run side by side trade shares whenever one of them changes, which says nothing of the others.
        const bool overlapChanged = std::abs(compute.change(&KeyedRow::runMs)) < std::abs(compute.change()) / 2 &&
                                    exceeds(compute, &StepShare::exposedMs, m_kernelBar.ofItself);
        // A rank that is late makes whichever collective comes next wait, so only their sum is steady.
        const bool communicationChanged = isCause(communication, m_waitingBar, m_stepMs);
        for (const RowGroup& group : groups) {
            if (group.part == StepPart::Compute)
                lookAtKernels(group, overlapChanged);
            else if (group.part == StepPart::Copy &&
                     isCause(group.rows, {m_waitingBar.ofItself, 2 * m_kernelBar.ofWhole}, m_busyMs))
                add(CauseKind::Copy, group, group.rows);
            else if (group.part == StepPart::Communication && communicationChanged &&
                     std::abs(group.rows.change()) >= std::max(std::abs(communication.change()) / 10, m_stepMs / 200))
                add(CauseKind::Communication, group, group.rows);
            else if (group.part == StepPart::Idle)
                lookAtIdle(group.rows);
        }
        return std::move(m_causes);
    }

private:
    bool exceeds(const RowPair& rows, double StepShare::* amount, double ofItself) const {
        // Many are tested at once, though few are large enough to matter.
        constexpr double chance = 0.02;
        const std::vector<double> before = stepsOf(m_before, rows.before, amount);
        const std::vector<double> after = stepsOf(m_after, rows.after, amount);
        const double change = std::abs(meanOfSteps(after) - meanOfSteps(before));
        return change > ofItself * std::min(meanOfSteps(before), meanOfSteps(after)) &&
               (change > chanceChange(before, after, chance) ||
                stepsFarBeyond(before, after, 3 * ofItself) >= recurringSteps);
    }

    bool isCause(const RowPair& rows, Bar bar, double wholeMs) const {
        return std::abs(rows.change()) > bar.ofWhole * wholeMs && exceeds(rows, &StepShare::exposedMs, bar.ofItself);
    }

    bool runsDifferently(const RowPair& rows) const {
        return rows.change() * rows.change(&KeyedRow::runMs) > 0 &&
               exceeds(rows, &StepShare::runMs, m_kernelBar.ofItself);
    }

    /// From the finest sets to the coarsest, so that one slow product is not lost among the many that are as before.
    void lookAtKernels(const RowGroup& group, bool overlapChanged) {
        std::map<CauseKind, RowPair> found;
        RowPair steady;
        const auto takeEqual = [&](const RowPair& rows, const std::function<QString(const KeyedRow&)>& key) {
            RowPair others;
            for (const auto& [name, alike] : rows.splitBy(key)) {
                (!haveEqualCalls(alike)    ? others
                 : !runsDifferently(alike) ? steady
                                           : found[alike.change() > 0 ? CauseKind::Slower : CauseKind::Faster])
                    .add(alike);
            }
            return others;
        };
        const RowPair shifted =
            group.isRewritten
                ? group.rows
                : takeEqual(
                      takeEqual(group.rows, [](const KeyedRow& keyed) { return keyed.kernel + keyed.row->shapes; }),
                      &KeyedRow::kernel);
        if (runsDifferently(steady))
            found[steady.change() > 0 ? CauseKind::Slower : CauseKind::Faster].add(steady);
        if (runsDifferently(shifted))
            found[group.isRewritten ? CauseKind::Replaced : kindOfShift(shifted)].add(shifted);

        const std::size_t known = m_causes.size();
        // Time that only moved between an operator's kernels is no cause.
        double net = 0;
        for (const auto& [kind, rows] : found)
            net += rows.change();
        const double leastMs = m_kernelBar.ofWhole * m_busyMs;
        for (const auto& [kind, rows] : found) {
            if (std::min({std::abs(rows.change()), std::abs(net), 2 * std::abs(group.rows.change())}) > leastMs)
                add(kind, group, rows);
        }
        if (m_causes.size() == known && overlapChanged && isCause(group.rows, m_kernelBar, m_busyMs))
            add(group.rows.change() > 0 ? CauseKind::Slower : CauseKind::Faster, group, group.rows);
    }

    void add(CauseKind kind, const RowGroup& group, const RowPair& rows) {
        ProfileCause cause{kind, group.isOperator ? group.name : QString(), group.name, rows.change()};
        cause.kernels = {kernelsIn(rows.before), kernelsIn(rows.after)};
        if (kind == CauseKind::Replaced) {
            // A kernel that lost some of its launches is on both sides, but it is one of those that were replaced.
            RowPair exchanged;
            for (const auto& [kernel, ofKernel] : rows.splitBy(&KeyedRow::kernel))
                exchanged.add(ofKernel.change(&KeyedRow::calls) < 0 ? RowPair{ofKernel.before, {}}
                                                                    : RowPair{{}, ofKernel.after});
            cause.kernels = {kernelsIn(exchanged.before), kernelsIn(exchanged.after)};
        }
        cause.calls = {sumOf(rows.before, &KeyedRow::calls), sumOf(rows.after, &KeyedRow::calls)};
        cause.isOverlap = rows.change(&KeyedRow::runMs) / rows.change() < 0.25;
        if (const auto scope = scopeOfChange(rows, group.name))
            cause.within = scope->name;
        if (group.isRewritten)
            cause.parts = contributionsBy(rows, &KeyedRow::op);
        if (kind != CauseKind::Copy || haveEqualCalls(rows))
            describeInputs(cause, rows);
        m_causes.push_back(std::move(cause));
    }

    /// A host that is merely slower this time is slower in all that it does. A stall in one place stands out sooner.
    void lookAtIdle(const RowPair& rows) {
        if (!isCause(rows, {m_waitingBar.ofItself / 3, m_waitingBar.ofWhole}, m_stepMs))
            return;
        const auto activity = [](const KeyedRow& keyed) { return hostActivityOf(*keyed.row); };
        ProfileCause cause{
            .kind = CauseKind::Idle, .changeMs = rows.change(), .parts = contributionsBy(rows, activity)};
        const bool grew = cause.changeMs > 0;
        bool isInOnePlace = false;
        if (const Contribution& first = cause.parts.front(); first.changeMs / cause.changeMs >= 0.4) {
            const RowPair most = rows.splitBy(activity).at(first.name);
            const TraceRow& row = *(grew ? most.after : most.before).front().row;
            constexpr double threefold = 2;
            isInOnePlace = !row.op.isEmpty() && first.changeMs / cause.changeMs > 0.7 &&
                           exceeds(most, &StepShare::exposedMs, threefold);
            cause.op = row.op;
            cause.followsOp = row.followsOp;
            const Contribution call =
                contributionsBy(most, [](const KeyedRow& keyed) { return keyed.row->name; }).front();
            cause.runtimeCall = call.changeMs / first.changeMs > 0.5 && call.name != row.op ? call.name : QString();
        }
        if (const auto scope = scopeOfChange(rows, cause.op))
            cause.within = scope->name;
        nameNewWaits(cause);
        const bool isBeyondDrift =
            std::abs(cause.changeMs) > m_idleDriftMs && exceeds(rows, &StepShare::exposedMs, m_waitingBar.ofItself);
        if (isBeyondDrift || isInOnePlace)
            m_causes.push_back(std::move(cause));
    }

    /// A host that waits for the GPU loses its lead, and the gaps then turn up all over the step.
    void nameNewWaits(ProfileCause& cause) const {
        const bool isPlaced = !cause.op.isEmpty();
        double most = 0.5;
        for (const auto& [op, waits] : m_waits.splitBy(&KeyedRow::op)) {
            const double more = (cause.changeMs > 0 ? 1 : -1) * waits.change(&KeyedRow::calls);
            if (more >= most && (!isPlaced || cause.op == op)) {
                most = more;
                cause.calls = {sumOf(waits.before, &KeyedRow::calls), sumOf(waits.after, &KeyedRow::calls)};
                cause.op = op;
            }
        }
        cause.subject = cause.op;
    }

    const Trace& m_before;
    const Trace& m_after;
    Bar m_kernelBar;
    Bar m_waitingBar;
    double m_busyMs;
    double m_stepMs;
    double m_idleDriftMs;
    RowPair m_waits;
    std::vector<ProfileCause> m_causes;
};

} // namespace

double idleDriftOf(const ProfileDiff& diff) {
    constexpr double hostDrift = 0.3;
    const ProfileSide& side = diff.changeMs() > 0 ? diff.before : diff.after;
    // A host that only just keeps ahead of the GPU falls behind.
    return std::max(hostDrift * side.msIn(StepPart::Idle),
                    (1 + hostDrift) * std::min(side.trace->hostMs, side.stepMs()) - side.stepMs());
}

std::vector<ProfileCause> findCauses(const ProfileDiff& diff, const std::vector<RowGroup>& groups, double sensitivity) {
    return CauseFinder(diff, sensitivity).find(groups);
}

} // namespace nightjar::tracing
