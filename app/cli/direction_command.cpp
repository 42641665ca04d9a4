#include "app/cli/command.h"
#include "app/cli/finding_output.h"
#include "models/analysis/catalog.h"
#include "models/store/annotation_store.h"
#include "models/store/history_loader.h"

namespace nightjar::cli {
namespace {

class DirectionCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("METRIC", m_metric, "A metric's name");
        arguments.requiredText("DIRECTION", m_direction,
                               "lower, higher, unchanged, zero, none, or auto to go by the name");
    }

    ExitCode run(const Context& context) override {
        const DirectionEdit edit{m_metric, fromName<Direction>(m_direction)};
        if (!edit.direction && m_direction != "auto")
            throw InputError("'" + m_direction + "' is no direction; use lower, higher, unchanged, zero, none or auto");
        const HistoryPtr history = loadHistory(context.databasePath);
        const BuildList builds = history->allBuilds();
        if (!metricsOf(builds, cellsOf(builds)).contains(m_metric))
            throw InputError("no build has a metric '" + m_metric + "'");
        storeEdit(context.databasePath, edit);
        printDone(context, editText(edit));
        return ExitCode::Fine;
    }

private:
    QString m_metric;
    QString m_direction;
};

} // namespace

std::unique_ptr<Command> makeDirectionCommand() {
    return std::make_unique<DirectionCommand>();
}

} // namespace nightjar::cli
