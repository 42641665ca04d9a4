#include "app/cli/command.h"
#include "app/cli/finding_output.h"
#include "app/cli/output.h"
#include "models/core/error.h"
#include "models/report/json_reports.h"
#include "models/report/standing_text.h"

namespace nightjar::cli {
namespace {

MaxAge maxAgeOf(const QString& text) {
    if (text.isEmpty() || text.compare("none", Qt::CaseInsensitive) == 0)
        return {text.isEmpty() ? MaxAge::Rule::ByRhythm : MaxAge::Rule::None};
    const double days = text.toDouble();
    if (!(days > 0))
        throw InputError("--max-age takes a number of days above zero, or none");
    return {MaxAge::Rule::Days, days};
}

class CheckCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("--lane", m_lane, "The lane; by default the gate, else the only one");
        arguments.text("--max-age", m_maxAge,
                       "Days after which the lane is stale, or none; by default from its rhythm");
    }

    ExitCode run(const Context& context) override {
        const MaxAge maxAge = maxAgeOf(m_maxAge);
        const AnalysisPtr analysis = loadAnalysis(context.databasePath);
        const Standing standing = checkLane(*analysis, m_lane, now(), maxAge);
        for (const QString& warning : warningsOf(*analysis, standing))
            printMessage(warning);
        if (context.json) {
            printJson(standingJson(*analysis, standing));
        } else {
            for (const Finding* finding : standing.problems)
                printFinding(*analysis, *finding);
            printLine(verdictText(standing));
        }
        return standing.passes() ? ExitCode::Fine : ExitCode::FoundFailure;
    }

private:
    QString m_lane;
    QString m_maxAge;
};

} // namespace

std::unique_ptr<Command> makeCheckCommand() {
    return std::make_unique<CheckCommand>();
}

} // namespace nightjar::cli
