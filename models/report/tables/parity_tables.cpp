#include "models/report/tables/parity_tables.h"

#include "models/analysis/artifacts/sweep_assessment.h"
#include "models/analysis/artifacts/sweep_diff.h"
#include "models/core/wording.h"

#include <algorithm>

namespace nightjar {
namespace {

TableCell pointState(const ParityPoint& point, bool isFirstToVary) {
    if (point.isControl()) {
        return {point.varies() ? "control: varies, as it should" : "control: did not vary",
                point.varies() ? Mark::Control : Mark::Unclear,
                "The library's own all-reduce. It is meant to vary, which shows that the settings changed the order of "
                "addition."};
    }
    if (point.varies())
        return {isFirstToVary ? "varies: the first in the model" : "varies", Mark::Fail};
    return {pointStateText(&point), std::ranges::count(point.digestsPerRank, 0) > 0 ? Mark::Unclear : Mark::Pass};
}

/// A launch that left no files has no known values, rather than none set.
std::vector<const ParityLaunch*> launchesWithValues(const ParitySweep& sweep) {
    std::vector<const ParityLaunch*> launches;
    for (const ParityLaunch& launch : sweep.launches) {
        if (!launch.variables.isEmpty() || !launch.ranks.empty())
            launches.push_back(&launch);
    }
    return launches;
}

/// Those that some launch sets, the algorithm first.
QStringList variablesInUse(const ParitySweep& sweep) {
    QStringList names;
    for (const ParityLaunch& launch : sweep.launches) {
        for (const auto& [name, value] : launch.variables.asKeyValueRange()) {
            if (!value.isEmpty() && !names.contains(name))
                names << name;
        }
    }
    std::ranges::sort(names, {}, [](const QString& name) { return std::pair(name.contains("CHANNELS"), name); });
    return names;
}

QString settingValueText(const ParityLaunch& launch, const QString& variable) {
    const QString value = launch.variables.value(variable);
    return value.isEmpty() ? "not set" : value;
}

void addLaunchToCell(TableCell& cell, const ParityLaunch& launch, const DigestGroups& grouped) {
    const int group = grouped.indexOf(launch);
    const bool isFirst = cell.text.isEmpty();
    cell.tint = group >= 0 && (isFirst || cell.tint == group) ? std::optional(group) : std::nullopt;
    cell.text += (isFirst ? "" : ", ") + (group >= 0 ? grouped.groups.at(group).label : "no digest");
    cell.toolTip +=
        (isFirst ? "" : "\n") + launch.name + (group >= 0 ? ": " + grouped.groups.at(group).digest : QString());
}

} // namespace

TextTable parityPointsTable(const ParitySweep& sweep, const Filter& filter) {
    TextTable table{{{"Point"}}};
    for (int rank = 0; rank < sweep.rankCount; ++rank)
        table.columns.push_back({"Rank " + QString::number(rank), Qt::AlignHCenter});
    table.columns.push_back({"Result"});

    const QString firstToVary = varyingPoints(sweep).value(0);
    for (const ParityPoint& point : sweep.points) {
        if (!filter.admitsName(point.name))
            continue;
        auto& row = table.rows.emplace_back();
        row.push_back({point.name, Mark::None, {}, static_cast<double>(table.rows.size())});
        for (const int digests : point.digestsPerRank)
            row.push_back({digests > 0 ? QString::number(digests) : "–", Mark::None,
                           counted(digests, "distinct digest"), digests});
        row.push_back(pointState(point, point.name == firstToVary));
        for (TableCell& cell : row)
            cell.stressed = point.name == firstToVary;
    }
    return table;
}

TextTable digestGridTable(const ParitySweep& sweep, const DigestGroups& grouped) {
    const QString across = "NCCL_PROTO";
    QStringList down = variablesInUse(sweep);
    const bool hasColumns = down.removeOne(across);
    QStringList columnValues;
    std::map<QStringList, QMap<QString, TableCell>> cells;
    std::vector<QStringList> rowValues;
    for (const ParityLaunch* launch : launchesWithValues(sweep)) {
        QStringList row;
        for (const QString& variable : down)
            row << settingValueText(*launch, variable);
        const QString column = hasColumns ? "PROTO " + settingValueText(*launch, across) : "Group";
        if (!cells.contains(row))
            rowValues.push_back(row);
        if (!columnValues.contains(column))
            columnValues << column;
        addLaunchToCell(cells[row][column], *launch, grouped);
    }
    TextTable table;
    for (QString variable : down)
        table.columns.push_back({variable.remove("NCCL_")});
    for (const QString& value : columnValues)
        table.columns.push_back({value, Qt::AlignHCenter});
    table.columns.push_back({}); // the last column stretches, and a tint should not
    for (const QStringList& values : rowValues) {
        auto& row = table.rows.emplace_back();
        for (const QString& value : values)
            row.push_back({value});
        for (const QString& value : columnValues)
            row.push_back(cells[values].value(value));
        row.emplace_back();
    }
    return table;
}

TextTable parityLaunchesTable(const ParitySweep& sweep) {
    const QStringList variables = variablesInUse(sweep);
    const auto known = launchesWithValues(sweep);
    const bool hasRankFiles = !sweep.rankFiles().empty();
    TextTable table{{{"Launch"}}};
    for (const QString& variable : variables)
        table.columns.push_back({variable});
    table.columns.push_back({"Evidence"});
    for (const ParityLaunch& launch : sweep.launches) {
        auto& row = table.rows.emplace_back(std::vector<TableCell>{{launch.name}});
        for (const QString& variable : variables)
            row.push_back({std::ranges::count(known, &launch) > 0 ? settingValueText(launch, variable) : "unknown"});
        const QString evidence = !launch.error.isEmpty() ? launch.error
                                 : hasRankFiles
                                     ? QString("%1 of %2 rank files").arg(launch.ranks.size()).arg(sweep.rankCount)
                                     : "the report alone";
        const bool isWhole = launch.error.isEmpty() && (!hasRankFiles || std::ssize(launch.ranks) == sweep.rankCount);
        row.push_back({evidence + (launch.repeatOf.isEmpty() ? QString() : "; repeats " + launch.repeatOf),
                       isWhole ? Mark::None : Mark::Broken, evidence});
    }
    return table;
}

TextTable parityFlagsTable(const ParitySweep& sweep) {
    TextTable table{{{"Flag"}, {"Value"}, {"Meaning"}}};
    for (const auto& [name, value] : sweep.flags.asKeyValueRange())
        table.rows.push_back(
            {{name}, {value ? "true" : "false"}, {meaningOfFlag(name), Mark::None, meaningOfFlag(name)}});
    return table;
}

} // namespace nightjar
