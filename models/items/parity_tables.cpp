#include "models/items/parity_tables.h"

#include "models/domain/wording.h"

namespace nightjar {
namespace {

TableCell pointState(const ParityPoint& point) {
    if (point.isControl()) {
        return {point.varies() ? "control: varies, as it should" : "control: did not vary",
                point.varies() ? Mark::Control : Mark::Unclear,
                "NCCL's own all-reduce. It is meant to vary, which shows that the settings changed the order of "
                "addition."};
    }
    return point.varies() ? TableCell{"varies", Mark::Fail} : TableCell{"invariant", Mark::Pass};
}

} // namespace

TextTable parityPointsTable(const ParityReport& report, const Filter& filter) {
    TextTable table{{{"Point"}}};
    for (int rank = 0; rank < report.rankCount(); ++rank)
        table.columns.push_back({"Rank " + QString::number(rank), Qt::AlignHCenter});
    table.columns.push_back({"Result"});

    for (const ParityPoint& point : report.points) {
        if (!filter.admitsName(point.name))
            continue;
        auto& row = table.rows.emplace_back();
        row.push_back({point.name, Mark::None, {}, static_cast<double>(table.rows.size())});
        for (const int digests : point.digestsPerRank) {
            row.push_back(
                {QString::number(digests), Mark::None,
                 counted(digests, "distinct digest") + " over " + counted(std::ssize(report.settings), "setting"),
                 digests});
        }
        row.push_back(pointState(point));
    }
    return table;
}

TextTable paritySettingsTable(const ParityReport& report) {
    QStringList variables;
    for (const ParitySetting& setting : report.settings)
        variables << setting.variables.keys();
    variables.removeDuplicates();

    TextTable table{{{"Setting"}}};
    for (const QString& variable : variables)
        table.columns.push_back({variable});
    for (const ParitySetting& setting : report.settings) {
        auto& row = table.rows.emplace_back();
        row.push_back({setting.name});
        for (const QString& variable : variables) {
            const QString value = setting.variables.value(variable);
            row.push_back({value.isEmpty() ? "not set" : value});
        }
    }
    return table;
}

TextTable parityFlagsTable(const ParityReport& report) {
    TextTable table{{{"Flag"}, {"Value"}, {"Meaning"}}};
    for (const auto& [name, value] : report.flags)
        table.rows.push_back(
            {{name}, {value ? "true" : "false"}, {meaningOfFlag(name), Mark::None, meaningOfFlag(name)}});
    return table;
}

QString parityLabel(const ParityReport& report) {
    const QString commit =
        report.commits.size() == 1 ? report.commits.first().left(8) : counted(report.commits.size(), "commit");
    return (report.gpu().isEmpty() ? "unknown GPU" : report.gpu()) + " · " + commit;
}

} // namespace nightjar
