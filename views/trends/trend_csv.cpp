#include "views/trends/trend_csv.h"

#include "models/analysis/series.h"
#include "models/report/csv.h"

namespace nightjar {

QByteArray trendCsv(const TrendData& data, const TrendOptions& options) {
    CsvWriter csv;
    csv.addRow({"generated_at", "lane", "rocm", "torch", "head_sha", "cell", "metric", "value", "unit",
                "percent_of_baseline", "verdict"});
    const QString unit = metricInfo(options.metric).unit;
    for (const TrendCell& cell : data.cells) {
        const Series series = seriesOf(data.builds, cell.cell, options.metric);
        const auto baseline = baselineOf(series);
        for (const SeriesPoint& point : series) {
            const Build& build = *point.build;
            csv.addRow({isoText(build.generatedAt), build.lane, build.stack.rocm, build.stack.torch, build.headSha,
                        cell.cell, options.metric, point.value, unit, percentOf(point.value, baseline),
                        point.result != nullptr ? nameOf(point.result->verdict) : QString()});
        }
    }
    return csv.bytes();
}

} // namespace nightjar
