#include "models/findings/finding.h"

#include "models/analysis/statistics.h"

#include <algorithm>

namespace nightjar {

std::optional<double> FindingItem::changePercent() const {
    return percentChange(before, after);
}

bool Finding::isProvisional() const {
    return !items.empty() && std::ranges::all_of(items, &FindingItem::provisional);
}

bool Finding::failsCheck() const {
    const auto stands = [](const FindingItem& item) { return item.episode.isActive() && !item.provisional; };
    return (kind == FindingKind::Regression || kind == FindingKind::NumericDrift) &&
           triage.state == TriageState::Open && std::ranges::any_of(items, stands);
}

QStringList Finding::cells() const {
    QStringList names;
    for (const FindingItem& item : items)
        names << item.cell;
    names.removeDuplicates();
    return names;
}

FindingAnchor Finding::anchor() const {
    return {id, lane(), kind, episode.firstSeen->generatedAt, cells(), isProvisional(), isPart, parentId};
}

} // namespace nightjar
