#include "models/domain/verdict.h"

#include <QStringList>

#include <numeric>

namespace nightjar {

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

} // namespace nightjar
