#include "models/report/comparison_summary.h"

#include "models/core/wording.h"
#include "models/report/finding_summary.h"
#include "models/report/sections.h"
#include "models/report/tables/comparison_tables.h"

namespace nightjar {
namespace {

void addTitledTable(doc::Document& out, const QString& heading, const TextTable& source) {
    if (source.rows.empty())
        return;
    doc::Table table;
    for (const TextTable::Column& column : source.columns)
        table.columns.push_back(
            {column.title, column.alignment == Qt::AlignRight ? doc::Table::Align::Right : doc::Table::Align::Left});
    for (const auto& cells : source.rows) {
        auto& row = table.rows.emplace_back();
        for (const TableCell& cell : cells)
            row.push_back(row.empty() ? doc::code(cell.text) : doc::Text(cell.text));
    }
    out.heading(heading);
    out.table(std::move(table));
}

void addWorstCharts(doc::Document& out, const SummaryContext& context, const Comparison& comparison) {
    constexpr qsizetype mostCharts = 3;
    QSet<QString> charted;
    for (const MetricComparison& row : comparison.metrics) {
        if (row.judgement >= Judgement::Unclear || charted.size() == mostCharts)
            break;
        if (!charted.contains(row.cell)) {
            const Build* focus = comparison.after.builds.front();
            context.addChart(out, {laneOf(*focus), row.cell, row.metric, focus});
            charted.insert(row.cell);
        }
    }
}

} // namespace

doc::Document summariseComparison(const SummaryContext& context, const Comparison& comparison) {
    const Analysis& analysis = context.analysis;
    doc::Document out;
    out.title("From " + comparison.before.label + " to " + comparison.after.label);
    out.paragraph(capitalised(comparison.tally()) + '.');
    addLaneWarnings(out, analysis, comparison.after.builds.back()->lane);
    addWorstCharts(out, context, comparison);
    addTitledTable(out, "Verdicts that flipped", verdictFlipTable(analysis, comparison.flips));
    addTitledTable(out, "Cells on one side only", verdictFlipTable(analysis, comparison.oneSided));
    for (const Judgement judgement : allJudgements) {
        std::vector<MetricComparison> rows = comparison.metrics;
        std::erase_if(rows, [&](const MetricComparison& row) { return row.judgement != judgement; });
        addTitledTable(out, capitalised(nameOf(judgement).replace('_', '-')), metricComparisonTable(analysis, rows));
    }
    out.paragraph(judgementLegend());
    addTitledTable(out, "Scaling from 2 to 8 GPUs", scalingTable(analysis, comparison.scaling));
    if (!comparison.scaling.empty())
        out.paragraph(scalingLegend());

    const bool several = comparison.before.builds.size() > 1 || comparison.after.builds.size() > 1;
    out.heading(several ? "The newest build of each side" : "Builds");
    addBuildDifferences(out, "Before", *comparison.before.builds.back(), "After", *comparison.after.builds.back());
    return out;
}

} // namespace nightjar
