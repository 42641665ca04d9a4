#include "models/analysis/findings/finding.h"

#include "models/core/statistics.h"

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
    return isProblem() && triage.state == TriageState::Open &&
           (items.empty() ? isActive() : std::ranges::any_of(items, stands));
}

bool Finding::answersTo(const QString& name) const {
    const auto isName = [&](const QString& own) { return own.compare(name, Qt::CaseInsensitive) == 0; };
    return isName(id) || (artifacts && std::ranges::any_of(artifacts->members, isName, [](const Artifact* member) {
                              return findingIdOf(*member);
                          }));
}

const QString& Finding::project() const {
    return artifacts ? artifacts->members.front()->provenance().project : episode.firstSeen->project;
}

QString findingIdOf(const Artifact& artifact) {
    return 'F' + artifact.name.mid(1);
}

QStringList Finding::cells() const {
    QStringList names = artifacts ? artifacts->newest.failing : QStringList();
    for (const FindingItem& item : items)
        names << item.cell;
    names.removeDuplicates();
    return names;
}

std::optional<FindingAnchor> Finding::anchor() const {
    if (artifacts)
        return std::nullopt;
    return FindingAnchor{id, lane.label(), kind, since(), cells(), isProvisional(), isPart, parentId};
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
