#include "models/analysis/findings/finding.h"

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

std::vector<const FindingItem*> Finding::itemsByReason() const {
    constexpr std::size_t mostReasons = 3;
    std::vector<const FindingItem*> firsts;
    for (const FindingItem& item : items) {
        const auto isAlike = [&](const FindingItem* first) {
            return first->cell == item.cell || first->remark == item.remark;
        };
        if (firsts.size() < mostReasons && !item.remark.isEmpty() && std::ranges::none_of(firsts, isAlike))
            firsts.push_back(&item);
    }
    return firsts;
}

} // namespace nightjar
