#include "models/ingest/found_runs.h"

#include "models/store/build_parts.h"

#include <QRegularExpression>

#include <algorithm>
#include <map>
#include <span>
#include <unordered_map>

namespace nightjar {
namespace {

using RunGroups = std::vector<RunGroup>;

const QRegularExpression& digitRuns() {
    static const QRegularExpression digits(R"(\d+)");
    return digits;
}

std::vector<qulonglong> numbersIn(const QString& text) {
    std::vector<qulonglong> numbers;
    for (const auto& match : digitRuns().globalMatch(text))
        numbers.push_back(match.capturedView().toULongLong());
    return numbers;
}

/// Files that were copied together have their times in any order, or all the same. Their numbers then tell the order.
void orderCopiesByNumber(std::vector<FoundRun>& runs) {
    using Numbered = std::pair<std::vector<qulonglong>, FoundRun*>;
    std::map<QString, std::vector<Numbered>> byPattern;
    for (FoundRun& run : runs) {
        if (!run.statesTime() && !run.isOfHistory)
            byPattern[QString(run.source).replace(digitRuns(), "#")].emplace_back(numbersIn(run.source), &run);
    }
    for (auto& [pattern, alike] : byPattern) {
        std::ranges::sort(alike, {}, [](const Numbered& one) { return one.second->time; });
        for (auto first = alike.begin(); first != alike.end();) {
            std::vector<Timestamp> times{first->second->time};
            auto end = first + 1;
            for (; end != alike.end() && end->second->time - (end - 1)->second->time < std::chrono::seconds(1); ++end)
                times.push_back(std::max(end->second->time, times.back() + std::chrono::microseconds(1)));
            std::sort(first, end);
            for (const Timestamp time : times)
                (first++)->second->time = time;
        }
    }
}

/// Joins groups that come oldest first.
class RunJoiner {
public:
    explicit RunJoiner(bool heedsPauses) : m_heedsPauses(heedsPauses) {}

    void add(RunGroup group) {
        const std::size_t place = placeFor(group);
        for (const FoundRun* run : group.runs) {
            for (const std::size_t key : run->keys.held)
                m_pastHolder[key] = std::max(m_pastHolder[key], place + 1);
        }
        if (place < m_joined.size())
            m_joined[place].take(group);
        else
            m_joined.push_back(std::move(group));
    }
    std::size_t size() const { return m_joined.size(); }
    RunGroups finish() && { return std::move(m_joined); }

private:
    /// The latest run that has room for it. Among runs that seem to be of one moment, the first.
    std::size_t placeFor(const RunGroup& group) const {
        std::size_t first = 0;
        for (const FoundRun* run : group.runs) {
            for (const std::size_t key : run->keys.excluded) {
                if (const auto holder = m_pastHolder.find(key); holder != m_pastHolder.end())
                    first = std::max(first, holder->second);
            }
        }
        std::size_t best = m_joined.size();
        std::optional<Timestamp> latest;
        for (std::size_t place = m_joined.size(); place-- > first;) {
            const RunGroup& earlier = m_joined[place];
            if ((m_heedsPauses && group.time() - earlier.last > longestPauseInRun) ||
                (latest && *latest - earlier.time() > std::chrono::seconds(10)))
                break;
            if (earlier.mayShareRunWith(group.commit, group.machine)) {
                latest = latest.value_or(earlier.time());
                best = place;
            }
        }
        return best;
    }

    bool m_heedsPauses;
    RunGroups m_joined;
    std::unordered_map<std::size_t, std::size_t> m_pastHolder; ///< by key, the place after the last run that holds it
};

/// Different tools' clocks, and the times of copies, say little. One tool's do, and so do dates in names.
bool spansSeveralNights(const RunGroups& groups) {
    QHash<QString, Timestamp> firstOfKind;
    return std::ranges::any_of(groups, [&](const RunGroup& group) {
        const FoundRun& run = *group.dated;
        const QString kind = run.dateInName.isEmpty() ? run.format : QString();
        const Timestamp first = *firstOfKind.insert(kind, firstOfKind.value(kind, run.time));
        return run.time - first > longestPauseInRun;
    });
}

RunGroups joinedRuns(RunGroups groups) {
    if (groups.size() < 2)
        return groups;
    std::ranges::stable_sort(groups, {}, &RunGroup::time);
    if (!spansSeveralNights(groups)) {
        RunJoiner asOne(false);
        for (auto group = groups.begin(); group != groups.end() && asOne.size() < 2; ++group)
            asOne.add(*group);
        if (asOne.size() == 1)
            return std::move(asOne).finish();
    }
    RunJoiner joiner(true);
    for (RunGroup& group : groups)
        joiner.add(std::move(group));
    return std::move(joiner).finish();
}

/// Its folders, and then the numbers in its name as if they were one more.
QStringList placeOfRun(const FoundRun& run) {
    QStringList place = run.source.split('/');
    QString numbers;
    for (const qulonglong number : numbersIn(place.takeLast()))
        numbers += '/' + QString::number(number);
    return numbers.isEmpty() ? place : place << numbers;
}

using PlacedRun = std::pair<QStringList, const FoundRun*>;

/// They are sorted, and their places agree up to `depth`.
RunGroups groupsBelow(std::span<const PlacedRun> runs, qsizetype depth) {
    while (runs.front().first.size() > depth && runs.front().first[depth] == runs.back().first[depth])
        ++depth;
    RunGroups groups;
    for (auto first = runs.begin(); first != runs.end();) {
        if (first->first.size() == depth) {
            groups.emplace_back(*(first++)->second);
            continue;
        }
        const auto end = std::find_if(first, runs.end(),
                                      [&](const PlacedRun& run) { return run.first[depth] != first->first[depth]; });
        std::ranges::move(groupsBelow({first, end}, depth + 1), std::back_inserter(groups));
        first = end;
    }
    return joinedRuns(std::move(groups));
}

} // namespace

ResultKeys keysOf(const Build& build) {
    const std::size_t format = qHash(build.identifiers.value(resultFormatKey));
    ResultKeys keys;
    for (const Result& row : build.results) {
        // A row without values, such as one that failed, stands for every metric of its cell.
        const std::size_t cell = qHash(row.cell, format);
        const std::size_t measured = qHashMulti(cell, true);
        const std::size_t bare = qHashMulti(cell, false);
        const bool isBare = row.measurements.metrics().isEmpty();
        keys.held.push_back(isBare ? bare : measured);
        keys.excluded.push_back(bare);
        if (isBare)
            keys.excluded.push_back(measured);
        for (const Metric* metric : row.measurements.metrics()) {
            if (metric->describesRun())
                continue;
            keys.held.push_back(qHash(metric->name, cell));
            keys.excluded.push_back(keys.held.back());
        }
    }
    keys.held.shrink_to_fit();
    keys.excluded.shrink_to_fit();
    return keys;
}

bool mayBeSameCommit(const QString& first, const QString& second) {
    return first.startsWith(second) || second.startsWith(first) || first.isEmpty() || second.isEmpty();
}

RunGroup::RunGroup(const FoundRun& run)
    : runs{&run}, dated(&run), last(run.time), commit(run.commit), machine(run.machine) {}

bool RunGroup::mayShareRunWith(const QString& otherCommit, const Properties& otherMachine) const {
    return mayBeSameCommit(commit, otherCommit) && !areOtherMachines(machine, otherMachine);
}

void RunGroup::take(const RunGroup& other) {
    runs.insert(runs.end(), other.runs.begin(), other.runs.end());
    if (std::tie(other.dated->dating, other.dated->time) < std::tie(dated->dating, dated->time))
        dated = other.dated;
    last = std::max(last, other.last);
    commit = other.commit.size() > commit.size() ? other.commit : commit;
    Properties both = other.machine;
    both.insert(machine);
    machine = both;
}

std::vector<RunGroup> groupRuns(std::vector<FoundRun>& runs) {
    orderCopiesByNumber(runs);
    RunGroups groups;
    std::map<QString, std::vector<PlacedRun>> byLane;
    for (const FoundRun& run : runs) {
        if (run.isOfHistory)
            groups.emplace_back(run);
        else
            byLane[run.lane].emplace_back(placeOfRun(run), &run);
    }
    for (auto& [lane, placed] : byLane) {
        std::ranges::sort(placed);
        std::ranges::move(groupsBelow(placed, 0), std::back_inserter(groups));
    }
    std::ranges::stable_sort(groups, {}, &RunGroup::time);
    return groups;
}

} // namespace nightjar
