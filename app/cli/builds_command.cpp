#include "app/cli/command.h"
#include "app/cli/output.h"
#include "models/analysis/versions.h"
#include "models/report/json_reports.h"
#include "models/store/history_loader.h"

namespace nightjar::cli {
namespace {

class BuildsCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("--lane", m_lane, "Only this lane");
        arguments.flag("--sources", m_withSources, "Also say where each came from");
    }

    ExitCode run(const Context& context) override {
        const HistoryPtr history = loadHistory(context.databasePath);
        const BuildList builds = m_lane.isEmpty() ? history->allBuilds() : history->inLane(m_lane);
        if (builds.empty())
            printMessage("No builds" + (m_lane.isEmpty() ? "" : " in the lane '" + m_lane + "'") + " in " +
                         context.databasePath);
        if (context.json) {
            Json list = Json::array();
            for (const Build* build : builds) {
                list.push_back(buildJson(*build));
                if (m_withSources)
                    list.back()["source"] = build->source;
            }
            printJson(list);
            return ExitCode::Fine;
        }
        QStringList keys = steadyPropertyKeys(builds);
        keys.removeIf([&](const QString& key) {
            return isMinorProperty(key) || (!isLeadingProperty(key) && groupByVersion(builds, key).size() < 2);
        });
        QList<QStringList> rows;
        for (const Build* build : builds) {
            const bool nothingRan = build->status() == BuildStatus::Broken;
            rows.push_back({minuteText(build->generatedAt), laneOf(*build).label(), nameOf(build->status())});
            for (const QString& key : keys)
                rows.back() << build->properties.value(key);
            rows.back() << build->commit.shortId() << (nothingRan ? "nothing ran" : build->rowCounts().text());
            if (m_withSources)
                rows.back() << build->source;
        }
        QStringList header{"time", "lane", "status"};
        std::ranges::transform(keys, std::back_inserter(header), propertyLabel);
        header << "commit" << "results";
        printTable(m_withSources ? header + QStringList{"source"} : header, rows);
        return ExitCode::Fine;
    }

private:
    QString m_lane;
    bool m_withSources = false;
};

} // namespace

std::unique_ptr<Command> makeBuildsCommand() {
    return std::make_unique<BuildsCommand>();
}

} // namespace nightjar::cli
