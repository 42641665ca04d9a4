#include "models/items/check_tables.h"

#include "models/domain/wording.h"

#include <algorithm>

namespace nightjar {
namespace {

TableCell caseOutcomeCell(const CheckCase& one) {
    const bool differs = one.diagnosis && one.diagnosis->verdict != DiagnosisVerdict::Identical;
    return {nameOf(one.outcome) + (differs ? ": " + nameOf(one.diagnosis->verdict) : QString()), markOf(one.outcome),
            one.detail};
}

TableCell matrixCell(const CheckCase& one) {
    const QString word = one.outcome == CaseOutcome::Observed && one.isEqual ? (*one.isEqual ? "equal" : "differs")
                                                                             : nameOf(one.outcome);
    return {word + '\n' + dotted({one.errorText(), one.timeText()}), markOf(one.outcome), one.detail};
}

} // namespace

TextTable checkCasesTable(const CaseList& cases) {
    const bool hasFigures = std::ranges::any_of(cases, [](const CheckCase* one) { return one->timeMs.has_value(); });
    TextTable table{{{"Section"}, {"Case"}, {"Outcome"}, {"What was seen"}}};
    if (hasFigures)
        table.columns.insert(table.columns.end() - 1, {{"Error", Qt::AlignRight}, {"Time", Qt::AlignRight}});
    for (const CheckCase* one : cases) {
        auto& row = table.rows.emplace_back(std::vector<TableCell>{{one->section, Mark::None, one->sectionNote},
                                                                   {one->name},
                                                                   caseOutcomeCell(*one),
                                                                   {one->detail, Mark::None, one->detail}});
        if (hasFigures)
            row.insert(row.end() - 1,
                       {{one->errorText(), Mark::None, "Relative L2 error against FP64", one->relativeError},
                        {one->timeText(), Mark::None, {}, one->timeMs}});
        for (TableCell& cell : row)
            cell.stressed = one->outcome == CaseOutcome::Fail;
    }
    return table;
}

TextTable checkMatrixTable(const KernelCheck& check) {
    const QString across = "TP";
    QStringList down;
    QStringList columns;
    std::vector<QMap<QString, QString>> rows;
    std::map<std::pair<std::size_t, QString>, TableCell> cells;
    for (const CheckCase& one : check.cases) {
        if (!one.timeMs)
            continue;
        QMap<QString, QString> place;
        for (const auto& [axis, value] : one.axes) {
            place.insert(axis, value);
            if (axis != across && !down.contains(axis))
                down << axis;
        }
        const QString column = place.take(across);
        if (column.isEmpty() || place.isEmpty())
            continue;
        if (!columns.contains(column))
            columns << column;
        const auto row = static_cast<std::size_t>(std::ranges::find(rows, place) - rows.begin());
        if (row == rows.size())
            rows.push_back(place);
        cells[{row, column}] = matrixCell(one);
    }
    TextTable table;
    for (const QString& axis : down)
        table.columns.push_back({axis});
    for (const QString& value : columns)
        table.columns.push_back({across + ' ' + value});
    for (std::size_t i = 0; i < rows.size(); ++i) {
        auto& row = table.rows.emplace_back();
        for (const QString& axis : down)
            row.push_back({rows[i].value(axis)});
        for (const QString& value : columns)
            row.push_back(cells[{i, value}]);
    }
    return table;
}

} // namespace nightjar
