#include "app/cli/command.h"
#include "app/cli/import_output.h"
#include "app/cli/output.h"
#include "models/ingest/sources.h"
#include "models/report/standing_text.h"
#include "models/store/history_loader.h"
#include "models/store/source_store.h"

namespace nightjar::cli {
namespace {

class SyncCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.seconds("--timeout", m_timeoutSeconds, "Seconds that a server may stay silent; 30 by default");
    }

    ExitCode run(const Context& context) override {
        if (loadSources(context.databasePath).empty())
            printMessage("There are no sources; add one with 'nightjar source add FOLDER|URL'.");
        const ImportReport report =
            syncSources(context.databasePath, {.timeoutSeconds = m_timeoutSeconds.value_or(WebAccess().timeoutSeconds)})
                .report;
        printImportReport(context, report);
        for (const LaneHealth& lane : laneHealth(*pendingAnalysis(loadHistory(context.databasePath)), now())) {
            for (const QString& warning : lane.warnings)
                printMessage(warning);
        }
        return report.wasUnreachable     ? ExitCode::CouldNotRun
               : report.rejected.empty() ? ExitCode::Fine
                                         : ExitCode::BadInput;
    }

private:
    std::optional<double> m_timeoutSeconds;
};

} // namespace

std::unique_ptr<Command> makeSyncCommand() {
    return std::make_unique<SyncCommand>();
}

} // namespace nightjar::cli
