#include "app/cli/command.h"
#include "app/cli/finding_output.h"
#include "app/cli/output.h"
#include "models/core/wording.h"
#include "models/report/json_reports.h"

namespace nightjar::cli {
namespace {

class FindingsCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("--lane", m_lane, "Only this lane");
        arguments.flag("--active", m_activeOnly, "Leave out what has recovered");
    }

    ExitCode run(const Context& context) override {
        const AnalysisPtr analysis = loadAnalysis(context.databasePath);
        Json list = Json::array();
        int shown = 0;
        for (const Finding& finding : analysis->findings) {
            if ((!m_lane.isEmpty() && finding.lane.name != m_lane) || (m_activeOnly && !finding.isActive()))
                continue;
            ++shown;
            if (context.json)
                list.push_back(findingJson(*analysis, finding));
            else
                printFinding(*analysis, finding);
        }
        if (context.json)
            printJson(list);
        else if (shown == 0)
            printLine("No findings in " +
                      counted(std::ssize(m_lane.isEmpty() ? analysis->history->allBuilds()
                                                          : analysis->history->inLane(m_lane)),
                              "build") +
                      '.');
        return ExitCode::Fine;
    }

private:
    QString m_lane;
    bool m_activeOnly = false;
};

} // namespace

std::unique_ptr<Command> makeFindingsCommand() {
    return std::make_unique<FindingsCommand>();
}

} // namespace nightjar::cli
