#include "models/analysis/profiles/row_groups.h"

#include "models/analysis/significance.h"
#include "models/readers/traces/kernel_names.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace nightjar::tracing {
namespace {

constexpr std::array bothSides{&RowPair::before, &RowPair::after};

/// Names are long, and the rows of a trace share a few.
class NameCache {
public:
    explicit NameCache(QString (*derive)(const QString&)) : m_derive(derive) {}
    QString operator()(const QString& name) {
        const auto known = m_known.constFind(name);
        return known != m_known.constEnd() ? *known : *m_known.insert(name, m_derive(name));
    }

private:
    QString (*m_derive)(const QString&);
    QHash<QString, QString> m_known;
};

RowList keyedRows(const Trace& trace, NameCache& identity) {
    const auto steps = static_cast<double>(trace.stepMs.size());
    RowList rows;
    for (const TraceRow& row : trace.rows) {
        KeyedRow& keyed = rows.emplace_back(KeyedRow{&row, identity(row.name), stableOperatorName(row.op)});
        for (const StepShare& share : row.shares) {
            keyed.calls += share.calls / steps;
            keyed.runMs += share.runMs / steps;
            keyed.exposedMs += share.exposedMs / steps;
        }
    }
    return rows;
}

bool isWork(const KeyedRow& keyed) {
    return keyed.row->part < StepPart::Idle;
}

double shareWithOperators(const RowList& rows) {
    double all = 0;
    double named = 0;
    for (const KeyedRow& keyed : rows) {
        all += isWork(keyed) ? keyed.runMs : 0;
        named += isWork(keyed) && !keyed.op.isEmpty() ? keyed.runMs : 0;
    }
    return all > 0 ? named / all : 0;
}

/// Where a family of kernels has operators on one side only, as when it went into a graph, names must pair them.
void dropOneSidedOperators(RowPair& rows, NameCache& family) {
    const auto imbalance = [](const RowPair& some) {
        return some.before.empty() || some.after.empty()
                   ? 0
                   : std::abs(shareWithOperators(some.before) - shareWithOperators(some.after));
    };
    const auto familyOf = [&](const KeyedRow& keyed) { return isWork(keyed) ? family(keyed.row->name) : QString(); };
    if (imbalance(rows) < 0.01)
        return;
    const bool concernsAll = imbalance(rows) > 0.9;
    std::set<QString> families;
    for (const auto& [name, ofFamily] : rows.splitBy(familyOf)) {
        if (concernsAll || imbalance(ofFamily) > 0.1)
            families.insert(name);
    }
    for (const auto side : bothSides) {
        for (KeyedRow& keyed : rows.*side) {
            if (isWork(keyed) && families.contains(familyOf(keyed)))
                keyed.op.clear();
        }
    }
}

/// A kernel that another operator launches now has not come and gone.
void followMovedKernels(RowPair& rows) {
    QHash<QString, QString> homes;
    for (const auto& [kernel, ofKernel] :
         rows.splitBy([](const KeyedRow& keyed) { return isWork(keyed) ? keyed.kernel : QString(); })) {
        if (kernel.isEmpty() || ofKernel.before.empty() || ofKernel.after.empty())
            continue;
        const auto byOperator = ofKernel.splitBy(&KeyedRow::op);
        const auto isOneSided = [](const auto& entry) {
            return entry.second.before.empty() || entry.second.after.empty();
        };
        if (std::abs(ofKernel.change(&KeyedRow::calls)) < 1e-6 && std::ranges::all_of(byOperator, isOneSided))
            homes.insert(kernel, std::ranges::max(ofKernel.after, {}, &KeyedRow::runMs).op);
    }
    for (const auto side : bothSides) {
        for (KeyedRow& keyed : rows.*side) {
            if (isWork(keyed))
                keyed.op = homes.value(keyed.kernel, keyed.op);
        }
    }
}

std::map<QString, RowPair> computeByScope(const RowPair& rows) {
    std::map<QString, RowPair> scopes;
    for (const auto side : bothSides) {
        for (const KeyedRow& keyed : rows.*side) {
            if (keyed.row->part != StepPart::Compute || keyed.op.isEmpty())
                continue;
            std::set<QString> names(keyed.row->scope.begin(), keyed.row->scope.end());
            names.insert(keyed.op);
            for (const QString& name : names)
                (scopes[name].*side).push_back(keyed);
        }
    }
    return scopes;
}

bool isRewritten(const RowPair& rows) {
    double gone = 0;
    double come = 0;
    for (const auto& [op, ofOperator] : rows.splitBy(&KeyedRow::op)) {
        gone += ofOperator.after.empty() ? sumOf(ofOperator.before, &KeyedRow::runMs) : 0;
        come += ofOperator.before.empty() ? sumOf(ofOperator.after, &KeyedRow::runMs) : 0;
    }
    return gone > sumOf(rows.before, &KeyedRow::runMs) / 2 && come > sumOf(rows.after, &KeyedRow::runMs) / 2;
}

/// Takes out what lies in an operator or annotation that has other operators inside it now, the smallest first.
void takeRewritten(RowPair& rows, std::vector<RowGroup>& groups) {
    std::vector<std::tuple<double, qsizetype, QString, RowPair>> scopes;
    for (auto& [name, inScope] : computeByScope(rows)) {
        if (inScope.before.empty() || inScope.after.empty())
            continue;
        const double ms = sumOf(inScope.before, &KeyedRow::runMs) + sumOf(inScope.after, &KeyedRow::runMs);
        const qsizetype depth = inScope.after.front().row->scope.indexOf(name);
        scopes.emplace_back(ms, -depth, name, std::move(inScope));
    }
    std::ranges::sort(scopes, {}, [](const auto& scope) {
        return std::tie(std::get<0>(scope), std::get<1>(scope), std::get<2>(scope));
    });
    std::set<const TraceRow*> taken;
    const auto isTaken = [&](const KeyedRow& keyed) { return taken.contains(keyed.row); };
    for (auto& [ms, depth, name, inScope] : scopes) {
        for (const auto side : bothSides)
            std::erase_if(inScope.*side, isTaken);
        if (!isRewritten(inScope))
            continue;
        for (const auto side : bothSides) {
            for (const KeyedRow& keyed : inScope.*side)
                taken.insert(keyed.row);
        }
        groups.push_back({StepPart::Compute, name, true, true, std::move(inScope)});
    }
    for (const auto side : bothSides)
        std::erase_if(rows.*side, isTaken);
}

/// Without operators, kernels that went and kernels that came belong together if they are launched equally often, and
/// no others are.
void joinStandIns(std::vector<RowGroup>& groups) {
    std::map<std::pair<StepPart, qint64>, BeforeAfter<std::vector<RowGroup*>>> byCalls;
    for (RowGroup& group : groups) {
        if (group.isOperator || group.part >= StepPart::Idle ||
            (!group.rows.before.empty() && !group.rows.after.empty()))
            continue;
        auto& alike = byCalls[{group.part, std::llround(1000 * std::abs(group.rows.change(&KeyedRow::calls)))}];
        (group.rows.after.empty() ? alike.before : alike.after).push_back(&group);
    }
    for (const auto& [calls, alike] : byCalls) {
        if (alike.before.size() == 1 && alike.after.size() == 1)
            alike.after.front()->rows.add(std::exchange(alike.before.front()->rows, {}));
    }
    std::erase_if(groups, [](const RowGroup& group) { return group.rows.before.empty() && group.rows.after.empty(); });
}

} // namespace

double sumOf(const RowList& rows, double KeyedRow::* amount) {
    return std::accumulate(rows.begin(), rows.end(), 0.0,
                           [&](double sum, const KeyedRow& row) { return sum + row.*amount; });
}

void RowPair::add(const RowPair& more) {
    for (const auto side : bothSides)
        (this->*side).insert((this->*side).end(), (more.*side).begin(), (more.*side).end());
}

double RowPair::change(double KeyedRow::* amount) const {
    return sumOf(after, amount) - sumOf(before, amount);
}

std::map<QString, RowPair> RowPair::splitBy(const std::function<QString(const KeyedRow&)>& key) const {
    std::map<QString, RowPair> parts;
    for (const auto side : bothSides) {
        for (const KeyedRow& keyed : this->*side)
            (parts[key(keyed)].*side).push_back(keyed);
    }
    return parts;
}

std::vector<RowGroup> groupRows(const Trace* before, const Trace& after) {
    NameCache identity(kernelIdentity);
    NameCache family(kernelFamily);
    RowPair rows{before != nullptr ? keyedRows(*before, identity) : RowList(), keyedRows(after, identity)};
    std::vector<RowGroup> groups;
    if (before != nullptr) {
        dropOneSidedOperators(rows, family);
        followMovedKernels(rows);
        takeRewritten(rows, groups);
    }
    std::map<std::tuple<StepPart, QString, bool>, RowPair> others;
    for (const auto side : bothSides) {
        for (const KeyedRow& keyed : rows.*side) {
            const bool hasOperator = isWork(keyed) && !keyed.op.isEmpty();
            const QString name = hasOperator ? keyed.op : isWork(keyed) ? family(keyed.row->name) : QString();
            (others[{keyed.row->part, name, hasOperator}].*side).push_back(keyed);
        }
    }
    for (auto& [key, ofGroup] : others)
        groups.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), false, std::move(ofGroup)});
    joinStandIns(groups);
    return groups;
}

std::optional<Contribution> scopeOfChange(const RowPair& rows, const QString& except) {
    struct Scope {
        double changeMs = 0;
        qsizetype depth = 0;
    };
    std::map<QString, Scope> scopes;
    for (const auto side : bothSides) {
        for (const KeyedRow& keyed : rows.*side) {
            const QStringList& names = keyed.row->scope;
            const qsizetype inner = names.indexOf(except);
            for (qsizetype depth = 0; depth < (inner < 0 ? names.size() : inner); ++depth) {
                if (names.indexOf(names[depth]) < depth)
                    continue;
                Scope& scope = scopes[names[depth]];
                scope.changeMs += side == &RowPair::after ? keyed.exposedMs : -keyed.exposedMs;
                scope.depth = std::max(scope.depth, depth);
            }
        }
    }
    const double change = rows.change();
    std::erase_if(scopes, [&](const auto& entry) { return !(std::abs(entry.second.changeMs / change - 1) < 0.2); });
    // What the user wrote is the innermost annotation, or else the outermost operator.
    const auto nearest = std::ranges::max_element(scopes, {}, [](const auto& entry) {
        const bool isOperator = entry.first.contains("::") || entry.first.contains("Backward");
        return std::pair(!isOperator, isOperator ? -entry.second.depth : entry.second.depth);
    });
    return scopes.empty() ? std::nullopt : std::optional(Contribution{nearest->first, nearest->second.changeMs});
}

QString hostActivityOf(const TraceRow& row) {
    return row.op.isEmpty() ? "nothing that was recorded"
           : row.followsOp  ? "own code, after " + row.op
                            : stableOperatorName(row.op);
}

double meanOfSteps(const std::vector<double>& values) {
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

// Parts of a step add up, and may be zero, so this works on means and not on logarithms as NoiseTest does.
double chanceChange(const std::vector<double>& before, const std::vector<double>& after, double probability) {
    if (std::min(before.size(), after.size()) < 2)
        return 0;
    double variance = 0;
    for (const std::vector<double>* values : {&before, &after}) {
        const double mean = meanOfSteps(*values);
        const auto count = static_cast<double>(values->size());
        for (const double value : *values)
            variance += (value - mean) * (value - mean) / (count - 1) / count;
    }
    return criticalT(probability, static_cast<int>(before.size() + after.size()) - 2) * std::sqrt(variance);
}

int stepsFarBeyond(const std::vector<double>& before, const std::vector<double>& after, double leastShare) {
    const bool grew = meanOfSteps(after) > meanOfSteps(before);
    const std::vector<double>& shorter = grew ? before : after;
    const std::vector<double>& longer = grew ? after : before;
    const double least = std::ranges::min(shorter);
    const double most = std::ranges::max(shorter);
    const double mean = meanOfSteps(shorter);
    constexpr double driftBetweenRuns = 0.05;
    if (shorter.size() < 3 || std::ranges::min(longer) < least - std::max(most - least, driftBetweenRuns * mean))
        return 0;
    const double bound = most + std::max(4 * (most - least), leastShare * mean);
    const auto count = std::ranges::count_if(longer, [&](double ms) { return ms > bound; });
    return count * std::ssize(shorter) >= std::ssize(longer) ? static_cast<int>(count) : 0;
}

std::vector<double> stepsOf(const Trace& trace, const RowList& rows, double StepShare::* amount) {
    std::vector<double> steps(trace.stepMs.size());
    for (const KeyedRow& keyed : rows) {
        for (const StepShare& share : keyed.row->shares)
            steps[share.step] += share.*amount;
    }
    return steps;
}

} // namespace nightjar::tracing
