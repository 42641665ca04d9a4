#include "app/cli/command.h"
#include "app/cli/finding_output.h"
#include "app/cli/output.h"
#include "models/analysis/selector.h"
#include "models/report/json_reports.h"
#include "models/report/lane_health.h"

namespace nightjar::cli {
namespace {

class CheckCommand : public Command {
public:
    void declare(Arguments& arguments) override { arguments.text("--lane", m_lane, "The lane"); }

    ExitCode run(const Context& context) override {
        const AnalysisPtr analysis = loadAnalysis(context.databasePath);
        const Build& latest = *requireLane(*analysis->history, m_lane).back();
        const QString staleness = stalenessText(analysis->history->inLane(latest.lane), now());
        if (!staleness.isEmpty())
            printMessage(staleness);
        const BuildStatus status = latest.status();
        Json blocking = Json::array();
        for (const Finding& finding : analysis->findings) {
            if (finding.lane() != latest.lane || !finding.failsCheck())
                continue;
            blocking.push_back(findingJson(*analysis, finding));
            if (!context.json)
                printFinding(*analysis, &finding);
        }
        const bool passed = blocking.empty() && status != BuildStatus::Failing && status != BuildStatus::Broken;
        if (context.json) {
            printJson({{"passed", passed},
                       {"build", buildJson(latest)},
                       {"findings", blocking},
                       {"stale", !staleness.isEmpty()}});
        } else {
            printLine(QString(passed ? "Passed" : "Failed") + ": the latest build, " + latest.label() + ", is " +
                      nameOf(status) + "; open regressions and drifts: " + QString::number(blocking.size()) + '.');
        }
        return passed ? ExitCode::Fine : ExitCode::FoundFailure;
    }

private:
    QString m_lane = gateLane;
};

} // namespace

std::unique_ptr<Command> makeCheckCommand() {
    return std::make_unique<CheckCommand>();
}

} // namespace nightjar::cli
