#include "app/cli/command.h"
#include "app/cli/output.h"
#include "models/analysis/parity_judgement.h"
#include "models/formats/json.h"
#include "models/store/history_loader.h"

namespace nightjar::cli {
namespace {

class ParityCommand : public Command {
public:
    void declare(Arguments&) override {}

    ExitCode run(const Context& context) override {
        const HistoryPtr history = loadHistory(context.databasePath);
        Json list = Json::array();
        QList<QStringList> rows;
        for (const ParityReport& report : history->parityReports) {
            const ParityJudgement judgement = judgeParity(report);
            const ParityPoint* control = report.control();
            list.push_back({{"kind", parityReportKind},
                            {"commit", report.commits.join(',')},
                            {"gpu", report.gpu()},
                            {"settings", report.settings.size()},
                            {"verdict", nameOf(judgement.verdict)},
                            {"reason", judgement.reason},
                            {"control_digests", control != nullptr ? control->digestsPerRank : std::vector<int>()},
                            {"varying_points", judgement.varyingPoints},
                            {"warnings", judgement.warnings}});
            rows.push_back({report.gpu(), report.commits.value(0).left(8), nameOf(judgement.verdict),
                            (QStringList{judgement.reason} + judgement.warnings).join(' ')});
        }
        if (context.json)
            printJson(list);
        else
            printTable({"GPU", "commit", "verdict", "why"}, rows);
        return ExitCode::Fine;
    }
};

} // namespace

std::unique_ptr<Command> makeParityCommand() {
    return std::make_unique<ParityCommand>();
}

} // namespace nightjar::cli
