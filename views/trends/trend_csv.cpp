#include "views/trends/trend_csv.h"

#include "models/summary/csv.h"
#include "views/trends/shown_series.h"

namespace nightjar {

QByteArray trendCsv(const TrendData& data, const TrendOptions& options) {
    CsvWriter csv;
    csv.addRow({"generated_at", "lane", "rocm", "torch", "head_sha", "cell", "metric", "value", "unit",
                "percent_of_baseline", "verdict"});
    const QString unit = metricInfo(options.metric).unit;
    for (const TrendCell& cell : data.cells) {
        const ShownSeries source(seriesOf(data.builds, cell.cell, options.metric), options);
        for (const SeriesPoint& point : source.series) {
            const Build& build = *point.build;
            csv.addRow({isoText(build.generatedAt), build.lane, build.stack.rocm, build.stack.torch, build.headSha,
                        cell.cell, options.metric, point.value, unit, source.percent(point.value),
                        point.result != nullptr ? nameOf(point.result->verdict) : QString()});
        }
    }
    return csv.bytes();
}

} // namespace nightjar
