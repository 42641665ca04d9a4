#include "models/report/tables/comparison_tables.h"

#include "models/core/wording.h"
#include "models/report/finding_text.h"

namespace nightjar {
namespace {

Mark markOfJudgement(Judgement judgement) {
    switch (judgement) {
    case Judgement::Worse: return Mark::Worse;
    case Judgement::Changed: return Mark::Changed;
    case Judgement::Better: return Mark::Better;
    case Judgement::OneSided: return Mark::Skip;
    case Judgement::Unclear: return Mark::Unclear;
    case Judgement::Same: break;
    }
    return Mark::Same;
}

QString intervalText(std::pair<double, double> percents) {
    constexpr double widestWorthPrinting = 500;
    const auto [low, high] = percents;
    return high - low > widestWorthPrinting && low < 0 ? "too noisy" : percentText(low) + " to " + percentText(high);
}

TableCell nameCell(const Analysis& analysis, const QString& cell) {
    return {analysis.shortName(cell), Mark::None, cell};
}

TableCell verdictCell(std::optional<Verdict> verdict, const QString& exclusion) {
    if (!verdict && !exclusion.isEmpty())
        return {exclusion, Mark::Excluded, exclusion};
    return verdict ? TableCell{nameOf(*verdict), markOf(*verdict)} : TableCell{"did not run", Mark::Skip};
}

} // namespace

TextTable metricComparisonTable(const Analysis& analysis, const std::vector<MetricComparison>& rows) {
    TextTable table{{{"Cell", Qt::AlignLeft, {}, 14},
                     {"Metric", Qt::AlignLeft, {}, 22},
                     {"Judgement"},
                     {"Change", Qt::AlignRight},
                     {"Before", Qt::AlignRight},
                     {"After", Qt::AlignRight},
                     {"Interval", Qt::AlignRight, "Where the true change lies, given the series' noise"},
                     {"Effect", Qt::AlignRight, "The change in standard deviations (σ) of one night"},
                     {"Note"}}};
    for (const MetricComparison& row : rows) {
        const Metric& info = *row.definition;
        const QString interval = row.interval ? intervalText(*row.interval) : QString();
        const QString effect = row.effectSize ? QString::number(std::abs(*row.effectSize), 'f', 1) + " σ" : QString();
        table.rows.push_back(
            {nameCell(analysis, row.cell),
             {row.metric, Mark::None, row.metric + '\n' + dotted({info.label, directionText(info.direction)})},
             {nameOf(row.judgement).replace('_', '-'), markOfJudgement(row.judgement), row.remark,
              static_cast<int>(row.judgement)},
             {changeText(info, row.valueBefore(), row.valueAfter()), Mark::None, {}, row.changePercent().value_or(0)},
             {valueText(info, row.valueBefore()), Mark::None, {}, row.before},
             {valueText(info, row.valueAfter()), Mark::None, {}, row.after},
             {interval, Mark::None, {}, row.interval ? row.interval->first : 0},
             {effect, Mark::None, {}, std::abs(row.effectSize.value_or(0))},

             {row.remark, Mark::None, row.remark}});
    }
    return table;
}

TextTable withNotesAsAsterisks(TextTable table) {
    constexpr std::size_t judgement = 2;
    table.columns.pop_back();
    for (std::vector<TableCell>& row : table.rows) {
        if (!row.back().text.isEmpty())
            row[judgement].text += " *";
        row.pop_back();
    }
    return table;
}

TextTable verdictFlipTable(const Analysis& analysis, const std::vector<VerdictFlip>& flips) {
    TextTable table{{{"Cell"}, {"Before"}, {"After"}}};
    for (const VerdictFlip& flip : flips)
        table.rows.push_back({nameCell(analysis, flip.cell), verdictCell(flip.before, flip.exclusion),
                              verdictCell(flip.after, flip.exclusion)});
    return table;
}

TextTable scalingTable(const Analysis& analysis, const std::vector<Scaling>& rows) {
    const auto ratioCell = [](std::optional<double> ratio) {
        return TableCell{ratio ? QString::number(*ratio, 'f', 2) : "not measured", Mark::None, {}, ratio.value_or(0)};
    };
    TextTable table{{{"Cell"}, {"Before", Qt::AlignRight}, {"After", Qt::AlignRight}, {"From"}}};
    for (const Scaling& row : rows) {
        table.rows.push_back({nameCell(analysis, row.cell),
                              ratioCell(row.before),
                              ratioCell(row.after),
                              {row.metric + (row.includesStartUp ? " (includes start-up)" : "")}});
    }
    return table;
}

QString judgementLegend() {
    return "Values are medians. Worse and better lie beyond the series' own noise; same is within it, or under 2%; "
           "unclear "
           "cannot be told. All intervals hold together at 95%, and σ is one night's standard deviation.";
}

QString scalingLegend() {
    return "The step time on 2 GPUs divided by that on 8, with the same batch for each GPU: 1.00 is perfect scaling.";
}

} // namespace nightjar
