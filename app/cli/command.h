#pragma once

#include "app/cli/arguments.h"
#include "models/core/error.h"

#include <memory>

namespace nightjar::cli {

enum class ExitCode { Fine = 0, FoundFailure = 1, BadInput = 2, CouldNotRun = 3 };

/// What every command is given.
struct Context {
    QString databasePath;
    bool json = false;
};

class Command {
public:
    virtual ~Command() = default;
    virtual void declare(Arguments& arguments) = 0;
    /// Charts are drawn by widgets, which need more of Qt started, though no display.
    virtual bool drawsCharts(const Context&) const { return false; }
    /// InputError and EnvironmentError become their exit codes.
    virtual ExitCode run(const Context& context) = 0;
};

std::unique_ptr<Command> makeImportCommand();
std::unique_ptr<Command> makeSourceCommand();
std::unique_ptr<Command> makeSyncCommand();
std::unique_ptr<Command> makeImportsCommand();
std::unique_ptr<Command> makeBackupCommand();
std::unique_ptr<Command> makeBoundsCommand();
std::unique_ptr<Command> makeBuildsCommand();
std::unique_ptr<Command> makeSeriesCommand();
std::unique_ptr<Command> makeFindingsCommand();
std::unique_ptr<Command> makeCompareCommand();
std::unique_ptr<Command> makeTriageCommand();
std::unique_ptr<Command> makeSplitCommand();
std::unique_ptr<Command> makeExcludeCommand();
std::unique_ptr<Command> makeDirectionCommand();
std::unique_ptr<Command> makeUndoCommand();
std::unique_ptr<Command> makeCheckCommand();
std::unique_ptr<Command> makeParityCommand();
std::unique_ptr<Command> makeArtifactsCommand();
std::unique_ptr<Command> makeDateCommand();
std::unique_ptr<Command> makeSummaryCommand();
std::unique_ptr<Command> makeReproduceCommand();
std::unique_ptr<Command> makeTargetCommand();
std::unique_ptr<Command> makeBaselineCommand();
std::unique_ptr<Command> makeExportCommand();

} // namespace nightjar::cli
