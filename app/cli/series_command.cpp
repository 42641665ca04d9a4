#include "app/cli/command.h"
#include "app/cli/output.h"
#include "models/analysis/catalog.h"
#include "models/analysis/selector.h"
#include "models/analysis/series.h"
#include "models/core/metric.h"
#include "models/core/wording.h"
#include "models/readers/json/json.h"
#include "models/store/history_loader.h"

namespace nightjar::cli {
namespace {

class SeriesCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("CELL", m_cell, "entry::cell, or an entry that has one cell");
        arguments.requiredText("METRIC", m_metric, "For example mean_step_time_ms or tokens_per_sec");
        arguments.text("--lane", m_lane, "The lane; by default the gate, else the only one");
    }

    ExitCode run(const Context& context) override {
        const HistoryPtr history = loadHistory(context.databasePath);
        const BuildList builds = requireLane(*history, m_lane);
        // Names are looked up in every lane: one whose only night is dead has none of its own.
        const QString cell = resolveCell(cellsOf(history->allBuilds()), m_cell);
        const QStringList metrics = metricsOf(history->allBuilds(), {cell});
        if (m_metric != stepTimeMetric && !metrics.contains(m_metric))
            throw InputError(cell + " has no metric '" + m_metric + "'; it has: " + metrics.join(", "));

        Json list = Json::array();
        QList<QStringList> rows;
        for (const SeriesPoint& point : seriesOf(builds, cell, m_metric)) {
            const Build& build = *point.build;
            const QString verdict = point.result != nullptr ? nameOf(point.result->verdict) : QString();
            const QString setup = laneOf(build).setup;
            list.push_back(
                {{"generated_at", isoText(build.generatedAt)}, {"value", point.measured()}, {"verdict", verdict}});
            if (!setup.isEmpty())
                list.back()["setup"] = setup;
            const Exclusion* exclusion = history->annotations.exclusionOf(build, cell, m_metric);
            if (exclusion != nullptr)
                list.back()["excluded"] = exclusion->reason;
            const QString value =
                valueText(point.definition != nullptr ? *point.definition : Metric(), point.measured());
            rows.push_back({minuteText(build.generatedAt),
                            value + (exclusion != nullptr ? " (excluded: " + exclusion->reason + ')' : QString()),
                            verdict, setup.isEmpty() ? stackText(build.properties) : setup});
        }
        if (context.json)
            printJson(list);
        else
            printTable({"time", m_metric, "verdict", "on"}, rows);
        return ExitCode::Fine;
    }

private:
    QString m_cell;
    QString m_metric;
    QString m_lane;
};

} // namespace

std::unique_ptr<Command> makeSeriesCommand() {
    return std::make_unique<SeriesCommand>();
}

} // namespace nightjar::cli
