#include "models/analysis/parameters.h"

#include <QRegularExpression>

#include <algorithm>
#include <cmath>
#include <map>

namespace nightjar {
namespace {

struct NamedNumber {
    QString key;
    double value = 0;
    QString rest; ///< the cell's name without it
};

std::vector<NamedNumber> numbersIn(const QString& cell) {
    static const QRegularExpression parameter(R"((?:/|::)(?:([^/=:]+)[=:])?(\d+(?:\.\d+)?(?:e[+-]?\d+)?)(?=/|::|$))");
    std::vector<NamedNumber> numbers;
    int unnamed = 0;
    for (const QRegularExpressionMatch& match : parameter.globalMatch(cell)) {
        const QString key = match.captured(1).isEmpty() ? QString("argument %1").arg(++unnamed) : match.captured(1);
        numbers.push_back(
            {key, match.captured(2).toDouble(), QString(cell).remove(match.capturedStart(), match.capturedLength())});
    }
    return numbers;
}

} // namespace

std::vector<CurveFamily> curvesOf(const std::vector<MetricComparison>& rows) {
    constexpr std::size_t fewestPoints = 3;
    std::map<std::tuple<bool, QString, QString>, std::map<QString, std::vector<CurvePoint>>> found;
    QHash<QString, std::vector<NamedNumber>> ofCells;
    for (const MetricComparison& row : rows) {
        if (!row.definition->isContinuous())
            continue;
        if (!ofCells.contains(row.cell))
            ofCells.insert(row.cell, numbersIn(row.cell));
        for (const auto& [key, value, rest] : ofCells[row.cell])
            found[{row.definition->role != Role::Rate, row.metric, key}][rest].push_back({value, &row});
    }
    std::vector<CurveFamily> families;
    for (auto& [key, curves] : found) {
        CurveFamily family{std::get<1>(key), std::get<2>(key), {}};
        for (auto& [name, points] : curves) {
            std::ranges::sort(points, {}, &CurvePoint::parameter);
            if (points.size() >= fewestPoints)
                family.curves.push_back({name, std::move(points)});
        }
        if (!family.curves.empty())
            families.push_back(std::move(family));
    }
    return families;
}

} // namespace nightjar
