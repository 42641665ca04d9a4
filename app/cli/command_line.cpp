#include "app/cli/command_line.h"

#include "app/cli/command.h"
#include "app/cli/exhaustion.h"
#include "app/cli/output.h"
#include "app/locations.h"
#include "app/window/launch.h"
#include "models/core/error.h"
#include "models/core/secrets.h"
#include "models/ingest/team/triage_exchange.h"
#include "models/store/history_loader.h"
#include "models/store/source_store.h"
#include "runner/base/build_info.h"
#include "views/theme/theme.h"

#include <QApplication>
#include <QFileInfo>

#include <CLI/CLI.hpp>

namespace nightjar::cli {
namespace {

constexpr const char* databaseHelp = "The database file. The default is $NIGHTJAR_DB, or else one in your data folder";

int openWindow(WindowRequest request, char* programName) {
    for (const QString& path : request.importPaths) {
        if (!QFileInfo::exists(path) && !isUrl(path))
            throw InputError("'" + path + "' is neither a command nor a file; see 'nightjar --help'");
    }
    if (request.databasePath.isEmpty())
        request.databasePath = request.withSample ? sampleDatabasePath() : defaultDatabasePath();
    return launchWindow(request, programName);
}

/// Whatever a command decided or found out goes to the shared folders at once.
ExitCode runAndPublish(Command& command, const Context& context) {
    if (!sharesTriage(context.databasePath))
        return command.run(context);
    const qint64 before = storeGeneration(context.databasePath);
    const ExitCode code = command.run(context);
    if (storeGeneration(context.databasePath) != before) {
        for (const auto& [path, reason] : publishTriage(context.databasePath))
            printMessage("warning: " + path + ": " + reason + ". 'nightjar sync' tries again.");
    }
    return code;
}

int runCommand(Command& command, const Context& context, char* programName) {
    int argumentCount = 1;
    if (!command.drawsCharts(context)) {
        const QCoreApplication application(argumentCount, &programName);
        return static_cast<int>(runAndPublish(command, context));
    }
    // Whatever display and desktop theme there may be, the charts come out the same.
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qunsetenv("QT_QPA_PLATFORMTHEME");
    const QApplication application(argumentCount, &programName);
    theme::apply(theme::Scheme::Light);
    return static_cast<int>(runAndPublish(command, context));
}

/// Gives the number of arguments that are left. The parser would split a word such as "[1,2]" into two.
int takeProgram(CLI::App& app, int argc, char** argv, QStringList& program) {
    const QStringList words(argv, argv + argc);
    const auto command = std::ranges::find_if(words, [&](const QString& word) {
        return !app.get_subcommands([&](const CLI::App* one) { return one->get_name() == word.toStdString(); }).empty();
    });
    const qsizetype dashes = words.indexOf("--");
    if (dashes <= command - words.begin() || (*command != "record" && *command != "bisect" && *command != "profile"))
        return argc;
    program = words.mid(dashes + 1);
    return static_cast<int>(dashes);
}

int parseAndRun(int argc, char** argv) {
    CLI::App app(
        "Nightjar finds what broke or slowed down in nightly GPU results. Without a command, it opens its window.",
        "nightjar");
    app.set_version_flag("--version", runner::version_text("nightjar"));
    app.require_subcommand(0, 1);
    app.footer("Exit codes: 0 fine, 1 it ran and found a failure, 2 bad usage or input, 3 it could not run.");

    Context context;
    WindowRequest window;
    Arguments top(app);
    top.texts("PATH", window.importPaths, "Files or folders to import into the window");
    top.flag("--sample", window.withSample, "Open the bundled sample, in a database of its own");
    top.text("--db", context.databasePath, databaseHelp);

    Commands commands(app, context);
    for (const auto add :
         {addImportCommands, addBuildCommands, addFindingCommands, addEditCommands, addArtifactCommands, addRunCommands,
          addExperimentCommands, addStackCommands, addProfileCommand})
        add(commands);
    // It quotes the arguments that it cannot place.
    app.failure_message([argc, argv](const CLI::App* failed, const CLI::Error& error) {
        Secrets secrets;
        secrets.learn(QStringList(argv, argv + argc));
        return secrets.hide(QString::fromStdString(CLI::FailureMessage::simple(failed, error))).toStdString();
    });
    try {
        app.parse(takeProgram(app, argc, argv, context.program), argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : static_cast<int>(ExitCode::BadInput);
    }

    if (Command* command = commands.chosen()) {
        if (window.withSample || !window.importPaths.isEmpty())
            throw InputError("--sample and paths before the command are for the window only");
        if (context.databasePath.isEmpty())
            context.databasePath = defaultDatabasePath();
        return runCommand(*command, context, argv[0]);
    }
    window.databasePath = context.databasePath;
    return openWindow(window, argv[0]);
}

} // namespace

void Commands::add(const char* name, const char* help, const std::shared_ptr<Command>& command) {
    Arguments arguments(*m_app.add_subcommand(name, help)->callback([this, command] { m_chosen = command.get(); }));
    command->declare(arguments);
    arguments.text("--db", m_context.databasePath, databaseHelp);
    arguments.flag("--json", m_context.json, "Print one JSON document");
}

int runCommandLine(int argc, char** argv) {
    exitWhenExhausted();
    QCoreApplication::setApplicationName("nightjar");
    QCoreApplication::setOrganizationName("nightjar");
    QCoreApplication::setApplicationVersion(NIGHTJAR_VERSION);
    try {
        return parseAndRun(argc, argv);
    } catch (const InputError& error) {
        printMessage("nightjar: " + error.message());
        return static_cast<int>(ExitCode::BadInput);
    } catch (const std::exception& error) {
        printMessage("nightjar: " + QString::fromUtf8(error.what()));
        return static_cast<int>(ExitCode::CouldNotRun);
    }
}

} // namespace nightjar::cli
