#include "app/cli/command.h"
#include "app/cli/finding_output.h"
#include "models/store/annotation_store.h"

namespace nightjar::cli {
namespace {

class UndoCommand : public Command {
public:
    void declare(Arguments&) override {}

    ExitCode run(const Context& context) override {
        const auto undone = undoLastEdit(context.databasePath);
        if (!undone)
            throw InputError("there is nothing to undo");
        printDone(context, "undoing " + editText(*undone));
        return ExitCode::Fine;
    }
};

} // namespace

std::unique_ptr<Command> makeUndoCommand() {
    return std::make_unique<UndoCommand>();
}

} // namespace nightjar::cli
