#include "models/experiments/symptom.h"

#include "models/analysis/catalog.h"
#include "models/readers/aorta/conventions.h"

#include <QRegularExpression>

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

/// Nightly rows seldom say how a trial failed. Unknown is the honest answer then, and it matches no local fault.
Fault faultOf(const Result& result) {
    if (result.local && result.local->fault)
        return *result.local->fault;
    const auto says = [text = result.explanations().join(' ')](const char* pattern) {
        return text.contains(QRegularExpression(pattern, QRegularExpression::CaseInsensitiveOption));
    };
    if (result.value("ranks_with_divergence").value_or(0) > 0)
        return Fault::Divergence;
    if (result.value("layer_checksum_mismatches").value_or(0) > 0)
        return Fault::Corruption;
    if (result.error == "timeout" || says("^timed out"))
        return Fault::Hang;
    if (says(R"(\b(nan|inf_logits|nan_logits|non_finite\w*)\b)"))
        return Fault::NonFinite;
    if (says("out ?of ?memory"))
        return Fault::OutOfMemory;
    // An exit by SIGABRT, SIGBUS or SIGSEGV. Any other code may be a bad recipe as well as a crash.
    if (says(R"(\(exit (-6|-7|-11|134|135|139)\))"))
        return Fault::Crash;
    return Fault::Unknown;
}

Symptom symptomOfItem(FindingKind kind, const FindingItem& item) {
    using Kind = Symptom::Kind;
    if (item.after && !std::isfinite(*item.after))
        return {Kind::FailedTrial, Fault::NonFinite, item.metric};
    if (kind == FindingKind::NumericDrift)
        return {Kind::ChangedBits, Fault::Unknown, item.metric, Bound{item.metric, "equal", item.after, item.before}};
    Symptom ofRow = symptomOf(*item.episode.firstSeen, item.cell);
    if (kind != FindingKind::Regression && kind != FindingKind::Creep)
        return ofRow;
    if (item.info().direction == Direction::Zero)
        return {Kind::FailedTrial, ofRow.fault, item.metric};
    const bool hasBetterSide = item.info().direction == Direction::Lower || item.info().direction == Direction::Higher;
    return hasBetterSide ? Symptom{Kind::Slowdown, Fault::Unknown, item.metric, {}, item.info().direction} : ofRow;
}

} // namespace

Symptom symptomOf(const Build& build, const QString& cell) {
    using Kind = Symptom::Kind;
    const Result* result = build.find(cell);
    if (result == nullptr || !result->ran())
        return {Kind::Outage};
    if (result->verdict != Verdict::Fail)
        return {Kind::None};

    Symptom symptom{Kind::FailedTrial, faultOf(*result)};
    for (const Bound& bound : result->bounds) {
        if (bound.holds() || !bound.observed || symptom.fault != Fault::Unknown)
            continue;
        if (bound.policy == "equal")
            return {Kind::ChangedBits, Fault::Unknown, bound.metric, bound};
        if (aortaMetric(bound.metric).isNoisy())
            symptom = {Kind::Slowdown, Fault::Unknown, bound.metric, bound,
                       bound.policy == "min" ? Direction::Higher : Direction::Lower};
    }
    return symptom;
}

Observation observationOf(const Build* build, const QString& cell) {
    return build != nullptr ? Observation{cell, symptomOf(*build, cell), *build} : Observation{cell};
}

std::optional<Observation> observationOf(const Finding& finding, const QStringList& nativeCells) {
    if (finding.items.empty() || finding.kind == FindingKind::Missing || finding.kind == FindingKind::SetupChange)
        return std::nullopt;
    const auto native = std::ranges::find_if(
        finding.items, [&](const FindingItem& item) { return findCell(nativeCells, item.cell).has_value(); });
    const FindingItem& item = native != finding.items.end() ? *native : finding.items.front();
    Observation observed{item.cell, symptomOfItem(finding.kind, item), *finding.episode.firstSeen};
    if (const Build* good = finding.episode.lastGood != nullptr ? finding.episode.lastGood : finding.reference)
        observed.lastGood = *good;
    return observed;
}

QString whatARunCanShow(const Symptom& symptom) {
    switch (symptom.kind) {
    case Symptom::Kind::None:
        return "No verdict failed here. A run shows whether this machine computes the cell correctly.";
    case Symptom::Kind::FailedTrial:
        return "A run can show a fault outside PyTorch. A clean run says little unless it is on the nightly's kind of "
               "GPU.";
    case Symptom::Kind::ChangedBits:
        return "A run shows whether the bits repeat here and match this machine's earlier runs. They cannot be "
               "compared with the nightly's.";
    case Symptom::Kind::Slowdown:
        return "A run's times are compared with this machine's earlier runs only, never with the nightly's.";
    case Symptom::Kind::Outage: return "The cell did not run in this build, so there is nothing to reproduce.";
    }
    return {};
}

QString faultText(Fault fault) {
    switch (fault) {
    case Fault::NonFinite: return "NaN or infinity";
    case Fault::Corruption: return "wrong values";
    case Fault::Divergence: return "results that do not repeat";
    case Fault::Crash: return "a crash";
    case Fault::Hang: return "a hang";
    case Fault::OutOfMemory: return "a lack of memory";
    case Fault::NoDevice: return "no device";
    case Fault::Unknown: break;
    }
    return "an error of unknown kind";
}

} // namespace nightjar
