#include "app/cli/command.h"
#include "app/cli/finding_output.h"
#include "models/analysis/catalog.h"
#include "models/analysis/selector.h"
#include "models/experiments/judge.h"
#include "models/store/annotation_store.h"
#include "models/store/history_loader.h"

namespace nightjar::cli {
namespace {

class BaselineCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("CELL", m_cell, "entry::cell, or an entry that has one cell");
        arguments.text("--build", m_build, "The local run to accept; by default the cell's newest");
    }

    ExitCode run(const Context& context) override {
        const HistoryPtr history = loadHistory(context.databasePath);
        BuildList runs =
            m_build.isEmpty() ? requireLane(*history, localLane) : selectBuilds(*history, m_build, localLane);
        const QString cell = resolveCell(cellsOf(runs), m_cell);
        std::erase_if(runs, [&](const Build* run) { return run->find(cell) == nullptr; });
        if (!canBeBaseline(*runs.back(), cell))
            throw InputError("only a local run that passed without an injected fault can be a baseline");
        const BaselineEdit edit{cell, runs.back()->generatedAt};
        storeEdit(context.databasePath, edit);
        printDone(context, editText(edit));
        return ExitCode::Fine;
    }

private:
    QString m_cell;
    QString m_build;
};

} // namespace

std::unique_ptr<Command> makeBaselineCommand() {
    return std::make_unique<BaselineCommand>();
}

} // namespace nightjar::cli
