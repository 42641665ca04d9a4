#include "models/domain/build.h"

#include "models/domain/version.h"

#include <algorithm>

namespace nightjar {

QString Stack::label() const {
    QStringList parts;
    if (!rocm.isEmpty())
        parts << "ROCm " + rocm;
    if (!torch.isEmpty())
        parts << "torch " + releaseOf(torch);
    return parts.join(" · ");
}

const Result* Build::find(const QString& cell) const {
    const Result* wholeEntry = nullptr;
    for (const Result& result : results) {
        if (result.cell == cell)
            return &result;
        if (result.isWholeEntry() && result.entry == entryOf(cell))
            wholeEntry = &result;
    }
    return wholeEntry;
}

bool Build::hasCellsOf(const Build& other) const {
    return sharesLayoutWith(other) ||
           std::ranges::equal(results, other.results, isSameName, &Result::cell, &Result::cell);
}

VerdictCounts Build::rowCounts() const {
    VerdictCounts counts;
    for (const Result& result : results)
        counts.add(result.verdict);
    return counts;
}

VerdictCounts Build::cellCounts() const {
    VerdictCounts counts;
    for (const Result& result : results)
        counts.add(result.verdict, result.isOutageMarker() ? 0 : 1);
    return counts;
}

BuildStatus Build::status() const {
    const VerdictCounts cells = cellCounts();
    if (cells.total() == cells[Verdict::Skip])
        return BuildStatus::Broken;
    if (rowCounts()[Verdict::Fail] > 0 || !error.isEmpty())
        return BuildStatus::Failing;
    if (cells[Verdict::Pass] == 0)
        return BuildStatus::Recording;
    return cells[Verdict::Skip] > 0 ? BuildStatus::Partial : BuildStatus::Passing;
}

Track Build::track() const {
    if (!local)
        return {lane, {}};
    QStringList setup{local->device.isEmpty() ? QString("no device") : local->device};
    if (!project.isEmpty())
        setup.prepend(project);
    for (const Result& result : results) {
        if (result.local && !result.local->scale.isEmpty())
            setup << result.local->scale + " scale";
    }
    if (local->seed != recipeSeed)
        setup << "seed " + QString::number(local->seed);
    if (!local->environment.isEmpty())
        setup << local->environment;
    if (hasInjectedFault())
        setup << "injected " + local->injectedFault;
    setup.removeDuplicates();
    return {lane, setup.join(", ")};
}

QStringList Build::outageReasons() const {
    QStringList reasons;
    if (!error.isEmpty())
        reasons << error;
    for (const Result& result : results) {
        if (result.isOutageMarker())
            reasons << result.reasons;
    }
    if (status() == BuildStatus::Broken) {
        for (const Result& result : results)
            reasons << result.reasons;
    }
    reasons.removeDuplicates();
    return reasons;
}

} // namespace nightjar
