#include "app/cli/command.h"
#include "app/cli/output.h"
#include "models/report/json_reports.h"
#include "models/report/tables/comparison_tables.h"

namespace nightjar::cli {
namespace {

void printSection(const QString& heading, const TextTable& table, const QString& legend = {}) {
    if (table.rows.empty())
        return;
    QStringList header;
    for (const TextTable::Column& column : table.columns)
        header << column.title;
    QList<QStringList> rows;
    for (const auto& cells : table.rows) {
        QStringList& row = rows.emplace_back();
        for (const TableCell& cell : cells)
            row << cell.text;
    }
    printLine({});
    printLine(heading);
    printTable(header, rows);
    if (!legend.isEmpty())
        printLine(legend);
}

class CompareCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("A", m_before, "The builds before: a date, a commit prefix, PROPERTY=VALUE or latest");
        arguments.requiredText("B", m_after, "The builds after");
        arguments.text("--lane", m_lane, "The lane, unless a selector starts with one");
    }

    ExitCode run(const Context& context) override {
        const AnalysisPtr analysis = loadAnalysis(context.databasePath);
        const Comparison comparison = compare(*analysis, m_before, m_after, m_lane);
        if (context.json) {
            printJson(metricComparisonsJson(comparison));
            return ExitCode::Fine;
        }
        printLine("From " + comparison.before.label + " to " + comparison.after.label + ": " + comparison.tally() +
                  '.');
        printSection("Verdicts that flipped", verdictFlipTable(*analysis, comparison.flips));
        printSection("Cells on one side only", verdictFlipTable(*analysis, comparison.oneSided));
        printSection("Metrics", metricComparisonTable(*analysis, comparison.metrics), judgementLegend());
        printSection("Scaling from 2 to 8 GPUs", scalingTable(*analysis, comparison.scaling), scalingLegend());
        return ExitCode::Fine;
    }

private:
    QString m_before;
    QString m_after;
    QString m_lane;
};

} // namespace

std::unique_ptr<Command> makeCompareCommand() {
    return std::make_unique<CompareCommand>();
}

} // namespace nightjar::cli
