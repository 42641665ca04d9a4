#include "models/experiments/finding_target.h"

#include "models/analysis/catalog.h"

#include <algorithm>

namespace nightjar {

std::optional<FindingTarget> reproductionTarget(const Finding& finding, const QStringList& nativeCells) {
    using Kind = Symptom::Kind;
    if (finding.items.empty() || finding.kind == FindingKind::Missing)
        return std::nullopt;
    const auto native = std::ranges::find_if(
        finding.items, [&](const FindingItem& item) { return findCell(nativeCells, item.cell).has_value(); });
    const FindingItem& item = native != finding.items.end() ? *native : finding.items.front();
    const bool countsFaults = item.direction == Direction::Zero;
    switch (finding.kind) {
    case FindingKind::NumericDrift:
        return FindingTarget{
            item.cell,
            {Kind::ChangedBits, Fault::Unknown, item.metric, Bound{item.metric, "equal", item.after, item.before}}};
    case FindingKind::Regression:
    case FindingKind::Creep:
        return FindingTarget{
            item.cell,
            {countsFaults ? Kind::FailedTrial : Kind::Slowdown, Fault::Unknown, item.metric, {}, item.direction}};
    default: return FindingTarget{item.cell, symptomOf(*item.episode.firstSeen, item.cell)};
    }
}

} // namespace nightjar
