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
    QStringList program{}; ///< what follows "--", for the commands that run one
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

/// The subcommands of a program, and which of them the command line chose.
class Commands {
public:
    Commands(CLI::App& app, Context& context) : m_app(app), m_context(context) {}

    template <std::derived_from<Command> Kind>
    void add(const char* name, const char* help) {
        add(name, help, std::make_shared<Kind>());
    }
    /// After parsing; null if none was named.
    Command* chosen() const { return m_chosen; }

private:
    void add(const char* name, const char* help, const std::shared_ptr<Command>& command);

    CLI::App& m_app;
    Context& m_context;
    Command* m_chosen = nullptr;
};

void addImportCommands(Commands& commands);
void addBuildCommands(Commands& commands);
void addFindingCommands(Commands& commands);
void addEditCommands(Commands& commands);
void addArtifactCommands(Commands& commands);
void addRunCommands(Commands& commands);
void addExperimentCommands(Commands& commands);
void addStackCommands(Commands& commands);
void addProfileCommand(Commands& commands);

} // namespace nightjar::cli
