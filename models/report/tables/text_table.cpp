#include "models/report/tables/text_table.h"

#include <algorithm>

namespace nightjar {

Mark markOf(Verdict verdict) {
    switch (verdict) {
    case Verdict::Pass: return Mark::Pass;
    case Verdict::Fail: return Mark::Fail;
    case Verdict::Record: return Mark::Record;
    case Verdict::Skip: return Mark::Skip;
    }
    return Mark::None;
}

Mark markOf(BuildStatus status) {
    switch (status) {
    case BuildStatus::Passing: return Mark::Pass;
    case BuildStatus::Failing: return Mark::Fail;
    case BuildStatus::Partial: return Mark::Partial;
    case BuildStatus::Recording: return Mark::Record;
    case BuildStatus::Broken: return Mark::Broken;
    }
    return Mark::None;
}

Mark markOf(CaseOutcome outcome) {
    switch (outcome) {
    case CaseOutcome::Pass: return Mark::Pass;
    case CaseOutcome::Fail: return Mark::Fail;
    case CaseOutcome::Observed: return Mark::Control;
    case CaseOutcome::Inconclusive: return Mark::Unclear;
    }
    return Mark::None;
}

Mark markOf(const Assessment& assessment) {
    if (assessment.diagnosis == nameOf(DiagnosisVerdict::Rounding))
        return Mark::Changed;
    if (!assessment.verdict)
        return Mark::Record;
    switch (*assessment.verdict) {
    case ArtifactVerdict::Pass: return Mark::Pass;
    case ArtifactVerdict::Fail: return Mark::Fail;
    case ArtifactVerdict::Inconclusive: return Mark::Unclear;
    }
    return Mark::None;
}

Mark markOf(FindingKind kind) {
    switch (kind) {
    case FindingKind::Failure:
    case FindingKind::InvalidValue: return Mark::Fail;
    case FindingKind::Outage: return Mark::Broken;
    case FindingKind::Regression:
    case FindingKind::Creep: return Mark::Worse;
    case FindingKind::NumericDrift:
    case FindingKind::Change:
    case FindingKind::SetupChange: return Mark::Changed;
    case FindingKind::Flaky:
    case FindingKind::Unstable: return Mark::Partial;
    case FindingKind::Missing:
    case FindingKind::Repeated: return Mark::Skip;
    case FindingKind::Improvement: return Mark::Better;
    }
    return Mark::None;
}

QString plainToolTip(const QString& text) {
    constexpr qsizetype longestText = 1000;
    constexpr qsizetype longestUnwrappedLine = 80;
    const QStringList lines = (text.size() > longestText ? text.left(longestText) + "…" : text).split('\n');
    const bool wraps =
        std::ranges::any_of(lines, [](const QString& line) { return line.size() > longestUnwrappedLine; });
    return QString("<p style=\"white-space:%1\">").arg(wraps ? "pre-wrap" : "pre") + lines.join('\n').toHtmlEscaped() +
           "</p>";
}

} // namespace nightjar
