#include "models/analysis/findings/grouping.h"

#include "models/core/build.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace nightjar {
namespace {

/// A cell's metrics mostly say the same thing. The lowest rank says it best.
int tellingRank(const FindingItem& item) {
    const Metric& info = item.info();
    const auto mentions = [&](const char* word) { return item.metric.contains(QLatin1String(word)); };
    if (!info.isNoisy())
        return 0;
    if (info.direction == Direction::Higher)
        return item.metric == "tokens_per_sec" ? 1 : 2;
    if (info.isOfEntry)
        return 9;
    if (item.metric == wallClockMetric)
        return 8;
    if (item.includesStartUp)
        return item.metric == stepTimeMetric ? 6 : 7;
    if (mentions("p99") || mentions("p90") || mentions("std_"))
        return 5;
    return item.metric == stepTimeMetric || mentions("p50") || mentions("median") ? 3 : 4;
}

/// Where a creep begins is uncertain, so the overlapping creeps of one cell all take the start of the most telling one.
void alignCreeps(std::vector<Change>& changes) {
    std::vector<Change*> creeps;
    for (Change& change : changes) {
        if (change.item.gradualUntil != nullptr)
            creeps.push_back(&change);
    }
    std::ranges::stable_sort(creeps, {}, [](const Change* change) { return tellingRank(change->item); });
    for (auto creep = creeps.begin(); creep != creeps.end(); ++creep) {
        FindingItem& item = (*creep)->item;
        const auto lead = std::find_if(creeps.begin(), creep, [&](const Change* other) {
            return other->kind == (*creep)->kind && other->item.cell == item.cell &&
                   other->item.metric != item.metric &&
                   other->item.episode.firstSeen->place < item.gradualUntil->place &&
                   item.episode.firstSeen->place < other->item.gradualUntil->place;
        });
        if (lead != creep) {
            item.episode.lastGood = (*lead)->item.episode.lastGood;
            item.episode.firstSeen = (*lead)->item.episode.firstSeen;
        }
    }
}

const Build* laterOf(const Build* first, const Build* second) {
    return first->place < second->place ? second : first;
}

/// The sum over its cells of how far each moved, in logarithms. What is not steady work counts for little, and what the
/// team has lived with for long counts for less.
double harmOf(const Finding& finding) {
    constexpr double weightOfStartUp = 0.1;
    constexpr double daysToHalve = 180;
    QHash<QString, double> ofCells;
    for (const FindingItem& item : finding.items) {
        const Metric& info = item.info();
        const double ratio = 1 + item.changePercent().value_or(0) / 100;
        // A count of faults that leaves zero has no ratio, and is no less urgent than a halving.
        const double size = info.direction == Direction::Zero || ratio <= 0 ? 1 : std::abs(std::log(ratio));

        if (item.episode.isActive() && !item.provisional)
            ofCells[item.cell] = std::max(ofCells[item.cell], size * (item.isSteadyState() ? 1 : weightOfStartUp));
    }
    const double days = daysSinceEpoch(finding.episode.lastSeen->generatedAt) - daysSinceEpoch(finding.since());
    return std::reduce(ofCells.cbegin(), ofCells.cend()) / (1 + std::max(0.0, days) / daysToHalve);
}

auto urgencyOf(const Finding& finding) {
    using enum FindingKind;
    const FindingKind kind = finding.kind == Outage ? Failure : finding.kind == Creep ? Regression : finding.kind;
    const bool hasSize = !finding.items.empty() && (kind == Regression || kind == Change || kind == Improvement);
    return std::tuple(!finding.isActive(), !finding.isProblem(), finding.triage.state != TriageState::Open,
                      hasSize && std::ranges::none_of(finding.items, &FindingItem::isSteadyState), kind,
                      !finding.artifacts && !isGateLane(finding.lane.name), finding.isProvisional(),
                      hasSize ? -harmOf(finding) : 0.0, -finding.since().time_since_epoch());
}

/// Stable, and works out each key only once.
template <typename Item, typename Key>
void sortByKey(std::vector<Item>& items, Key keyOf) {
    std::vector<std::pair<std::invoke_result_t<Key, const Item&>, std::size_t>> keys;
    keys.reserve(items.size());
    for (const Item& item : items)
        keys.emplace_back(keyOf(item), keys.size());
    std::ranges::sort(keys);
    std::vector<Item> sorted;
    sorted.reserve(items.size());
    for (const auto& [key, index] : keys)
        sorted.push_back(std::move(items[index]));
    items = std::move(sorted);
}

} // namespace

std::vector<Finding> groupChanges(std::vector<Change> changes) {
    alignCreeps(changes);
    std::map<std::pair<FindingKind, Timestamp>, Finding> groups;
    for (Change& change : changes) {
        Finding& finding = groups[{change.kind, change.item.episode.firstSeen->place}];
        finding.kind = change.kind;
        finding.items.push_back(std::move(change.item));
    }
    std::vector<Finding> findings;
    for (auto& [key, finding] : groups) {
        arrangeItems(finding);
        findings.push_back(std::move(finding));
    }
    return findings;
}

void arrangeItems(Finding& finding) {
    sortByKey(finding.items, [](const FindingItem& item) {
        return std::tuple(!item.episode.isActive(), item.provisional, tellingRank(item),
                          -std::abs(item.changePercent().value_or(0)));
    });

    // When many cells move, what most of them share says more than what one of them shows best.
    constexpr qsizetype manyCells = 5;
    if (finding.cells().size() >= manyCells) {
        const auto groups = leadItems(finding);
        const auto largest = std::ranges::max_element(groups, {}, [](const auto& group) { return group.size(); });
        const auto lead = finding.items.begin() + (largest->front() - finding.items.data());
        std::rotate(finding.items.begin(), lead, lead + 1);
    }

    finding.episode = finding.items.front().episode;
    for (const FindingItem& item : finding.items) {
        // The narrowest bracket: a cell that was not measured just before must not widen it for the others.
        if (const Build* good = item.episode.lastGood)
            finding.episode.lastGood =
                finding.episode.lastGood != nullptr ? laterOf(finding.episode.lastGood, good) : good;
        finding.episode.lastSeen = laterOf(finding.episode.lastSeen, item.episode.lastSeen);
        if (!finding.isActive())
            finding.episode.recovered = laterOf(finding.episode.recovered, item.episode.recovered);
    }
}

std::vector<std::vector<const FindingItem*>> leadItems(const Finding& finding) {
    std::vector<std::vector<const FindingItem*>> groups;
    QSet<QString> spokenFor;
    for (const FindingItem& item : finding.items) {
        if (spokenFor.contains(item.cell) || item.episode.isActive() != finding.items.front().episode.isActive())
            continue;
        spokenFor.insert(item.cell);
        const auto sameMetric = [&](const auto& group) { return group.front()->metric == item.metric; };
        if (const auto group = std::ranges::find_if(groups, sameMetric); group != groups.end())
            group->push_back(&item);
        else
            groups.push_back({&item});
    }
    return groups;
}

void sortByUrgency(std::vector<Finding>& findings) {
    sortByKey(findings, urgencyOf);
}

} // namespace nightjar
