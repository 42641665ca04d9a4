#include "models/analysis/renames.h"

#include "models/analysis/catalog.h"
#include "models/core/error.h"

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

/// From 0 to 1, by how much of the shorter name the two share at their ends.
double likenessOfNames(const QString& a, const QString& b) {
    const qsizetype start = std::ranges::mismatch(a, b).in1 - a.begin();
    const qsizetype end = std::mismatch(a.rbegin(), a.rend() - start, b.rbegin(), b.rend() - start).first - a.rbegin();
    return static_cast<double>(start + end) / static_cast<double>(std::max<qsizetype>(1, std::min(a.size(), b.size())));
}

bool haveSameMetrics(const Result& a, const Result& b) {
    return std::ranges::is_permutation(a.measurements.metrics(), b.measurements.metrics(), {}, &Metric::name,
                                       &Metric::name);
}

/// Of their first values, in natural logarithms.
double distanceOfValues(const Result& a, const Result& b) {
    if (a.measurements.values().empty())
        return 0;
    const auto [metric, value] = a.measurements.at(0);
    const double distance = std::abs(std::log(b.value(metric.name).value_or(0) / value));
    return std::isfinite(distance) ? distance : 0;
}

} // namespace

JoinEdit likelyRenames(const Finding& finding) {
    constexpr double leastLikeness = 0.5;
    constexpr double sameValue = 0.1;
    constexpr std::size_t mostPairs = 1'000'000;
    const Episode& episode = finding.episode;
    if (finding.kind != FindingKind::Missing || finding.items.empty() || episode.lastGood == nullptr)
        return {};
    std::vector<const Result*> begun;
    for (const Result& row : episode.firstSeen->results) {
        if (row.ran() && !row.isWholeEntry() && episode.lastGood->find(row.cell) == nullptr)
            begun.push_back(&row);
    }
    if (begun.size() * finding.items.size() > mostPairs)
        return {};
    std::vector<std::tuple<double, const Result*, const Result*>> pairs;
    for (const FindingItem& item : finding.items) {
        const Result* ended = episode.lastGood->find(item.cell);
        if (ended == nullptr || !item.episode.isActive() || episode.firstSeen->find(item.cell) != nullptr)
            continue;
        for (const Result* row : begun) {
            const double likeness = likenessOfNames(ended->cell, row->cell);
            const double distance = distanceOfValues(*ended, *row);
            const bool isOnlyChoice = begun.size() == 1 && finding.items.size() == 1;
            if ((likeness >= leastLikeness || distance <= sameValue || isOnlyChoice) && haveSameMetrics(*ended, *row))
                pairs.emplace_back(likeness - sameValue * distance, ended, row);
        }
    }
    std::ranges::stable_sort(pairs, std::greater(), [](const auto& pair) { return std::get<0>(pair); });
    JoinEdit join{finding.project(), {}};
    QSet<const Result*> taken;
    for (const auto& [score, ended, row] : pairs) {
        if (!taken.contains(ended) && !taken.contains(row)) {
            taken << ended << row;
            join.renames.push_back({ended->cell, row->cell, row->entry});
        }
    }
    return join;
}

JoinEdit joinOf(const History& history, const QString& oldName, const QString& newName) {
    const QStringList cells = cellsOf(history.allBuilds());
    const QString from = resolveCell(cells, oldName);
    const QString to = resolveCell(cells, newName);
    const auto has = [](const Build& build, const QString& cell) {
        const Result* row = build.find(cell);
        return row != nullptr && row->cell == cell;
    };
    QSet<QString> projects;
    for (const Build& build : history.builds) {
        if (has(build, from))
            projects << build.project;
    }
    std::optional<JoinEdit> join;
    for (const Build& build : history.builds) {
        if (!projects.contains(build.project) || !has(build, to))
            continue;
        if (has(build, from))
            throw InputError(build.label() + " has both " + from + " and " + to + ", so they are not one cell");
        join = {build.project, {{from, to, build.find(to)->entry}}};
    }
    if (!join)
        throw InputError(from + " and " + to + " are cells of different projects");
    return *join;
}

} // namespace nightjar
