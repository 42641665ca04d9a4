#include "models/core/build.h"

#include "models/core/error.h"
#include "models/core/metric.h"
#include "models/core/wording.h"

#include <QRegularExpression>
#include <QStringList>

#include <algorithm>
#include <numeric>

namespace nightjar {
namespace {

QString withUnit(const QString& number, const QString& metric) {
    return (number + ' ' + metricInfo(metric).unit).trimmed();
}

} // namespace

int VerdictCounts::total() const {
    return std::accumulate(m_counts.begin(), m_counts.end(), 0);
}

std::optional<double> VerdictCounts::passRate() const {
    const int passes = (*this)[Verdict::Pass];
    const int graded = passes + (*this)[Verdict::Fail];
    return graded > 0 ? std::optional(static_cast<double>(passes) / graded) : std::nullopt;
}

QString VerdictCounts::text() const {
    QStringList parts;
    for (const Verdict verdict : allVerdicts) {
        if ((*this)[verdict] > 0)
            parts << QString::number((*this)[verdict]) + ' ' + nameOf(verdict);
    }
    return parts.isEmpty() ? "no results" : parts.join(", ");
}

QString meaningOf(Verdict verdict) {
    switch (verdict) {
    case Verdict::Pass: return "Met its baseline. Speed is graded only where a bound is set.";
    case Verdict::Fail: return "A trial failed, or a bound was broken.";
    case Verdict::Record: return "Ran without a baseline: ungraded, not a pass.";
    case Verdict::Skip: return "Did not run.";
    }
    return {};
}

QString meaningOf(BuildStatus status) {
    switch (status) {
    case BuildStatus::Passing: return "Every graded cell passed.";
    case BuildStatus::Failing: return "At least one cell failed.";
    case BuildStatus::Partial: return "Some cells passed, and others were skipped.";
    case BuildStatus::Recording: return "Cells ran, but none has a baseline to be graded against.";
    case BuildStatus::Broken: return "Nothing ran.";
    }
    return {};
}

bool Bound::holds() const {
    if (!observed)
        return false;
    if (!limit)
        return true;
    return (policy == "min" && *observed >= *limit) || (policy == "max" && *observed <= *limit) ||
           (policy == "equal" && *observed == *limit);
}

bool Result::isOutageMarker() const {
    return cell == QLatin1String("_nightly_eval");
}

QStringList Result::explanations() const {
    const auto quotesError = [this](const QString& reason) { return reason.contains(error); };
    if (error.isEmpty() || std::ranges::any_of(reasons, quotesError))
        return reasons;
    return reasons + QStringList{error};
}

QString cellKey(const QString& entry, const QString& cellName) {
    return cellName.isEmpty() ? entry : entry + "::" + cellName;
}

QString entryOf(const QString& cell) {
    return cell.left(cell.indexOf("::"));
}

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

QString checkedProject(const QString& name) {
    static const QRegularExpression plain(QRegularExpression::anchoredPattern("([a-z0-9][a-z0-9._-]{0,63})?"));
    QString project = name.trimmed().toLower();
    if (!plain.match(project).hasMatch())
        throw InputError("'" + name +
                         "' is no name for a project; use up to 64 letters, digits, dots, dashes and underscores");
    return project;
}

QString laneInProject(const QString& project, const QString& lane) {
    // Local runs are kept apart by their set-up, which names the project.
    return project.isEmpty() || lane == localLane ? lane : project + '/' + lane;
}

bool isGateLane(const QString& lane) {
    return lane.section('/', -1) == gateLane;
}

QString expectedText(const Bound& bound) {
    if (!bound.limit)
        return "any value";
    static const QMap<QString, QString> signs{{"min", "≥"}, {"max", "≤"}, {"equal", "="}};
    return signs.value(bound.policy, bound.policy) + ' ' + withUnit(exactText(*bound.limit), bound.metric);
}

QString observedText(const Bound& bound) {
    if (!bound.observed || !bound.limit || !metricInfo(bound.metric).isNoisy())
        return valueText(bound.metric, bound.observed);
    constexpr int allDigits = 17;
    int digits = 4;
    while (digits < allDigits && *bound.observed != *bound.limit &&
           roundedText(*bound.observed, digits) == roundedText(*bound.limit, digits))
        ++digits;
    return withUnit(roundedText(*bound.observed, digits), bound.metric);
}

} // namespace nightjar
