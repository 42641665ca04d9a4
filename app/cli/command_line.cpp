#include "app/cli/command_line.h"

#include "app/cli/command.h"
#include "app/cli/output.h"
#include "app/locations.h"
#include "app/window/launch.h"
#include "models/core/error.h"
#include "models/store/source_store.h"
#include "runner/base/build_info.h"
#include "views/theme/theme.h"

#include <QApplication>
#include <QFileInfo>

#include <CLI/CLI.hpp>

namespace nightjar::cli {
namespace {

struct Subcommand {
    const char* name;
    const char* help;
    std::unique_ptr<Command> command;
};

auto makeSubcommands() {
    return std::array{
        Subcommand{"import", "Store reports and artifacts from files, folders, archives, URLs or standard input",
                   makeImportCommand()},
        Subcommand{"source", "List, add or remove the folders and URLs that are kept current", makeSourceCommand()},
        Subcommand{"sync", "Import what is new in the sources", makeSyncCommand()},
        Subcommand{"imports", "List the imports, or remove one", makeImportsCommand()},
        Subcommand{"builds", "List the builds, oldest first", makeBuildsCommand()},
        Subcommand{"series", "List one metric of one cell over the builds", makeSeriesCommand()},
        Subcommand{"findings", "List what broke, slowed down or drifted, most urgent first", makeFindingsCommand()},
        Subcommand{"compare", "Compare two builds or two versions, cell by cell", makeCompareCommand()},
        Subcommand{"triage", "Set a finding's state, note and issue link", makeTriageCommand()},
        Subcommand{"split", "Make some of a finding's cells a finding of their own", makeSplitCommand()},
        Subcommand{"exclude", "Leave a build or a point out of findings and comparisons", makeExcludeCommand()},
        Subcommand{"direction", "Say which way a metric is better", makeDirectionCommand()},
        Subcommand{"undo", "Take back the last edit, such as a triage or an exclusion", makeUndoCommand()},
        Subcommand{"check",
                   "For CI: exit 1 if the latest build fails, a confirmed problem is open, or the lane is stale",
                   makeCheckCommand()},
        Subcommand{"parity", "List the parity sweeps with their verdicts, or compare two", makeParityCommand()},
        Subcommand{"artifacts", "List the sweeps and all other artifacts", makeArtifactsCommand()},
        Subcommand{"date", "Set the date by which an artifact is ordered", makeDateCommand()},
        Subcommand{"summary", "Write a summary to paste into an issue", makeSummaryCommand()},
        Subcommand{"reproduce", "Run a cell or a sweep on this machine, store the run and judge it",
                   makeReproduceCommand()},
        Subcommand{"target", "List, add or remove the places where AORTA itself can run", makeTargetCommand()},
        Subcommand{"baseline", "Accept a local run as its device's baseline", makeBaselineCommand()},
        Subcommand{"bounds", "Suggest baselines from each series' measured noise", makeBoundsCommand()},
        Subcommand{"backup", "Copy the whole database, with triage and local runs", makeBackupCommand()},
        Subcommand{"export", "Write the nights as one history array, as they were imported", makeExportCommand()}};
}

int openWindow(WindowRequest request, char* programName) {
    for (const QString& path : request.importPaths) {
        if (!QFileInfo::exists(path) && !isUrl(path))
            throw InputError("'" + path + "' is neither a command nor a file; see 'nightjar --help'");
    }
    if (request.databasePath.isEmpty())
        request.databasePath = request.withSample ? sampleDatabasePath() : defaultDatabasePath();
    return launchWindow(request, programName);
}

int runCommand(Command& command, const Context& context, char* programName) {
    int argumentCount = 1;
    if (!command.drawsCharts(context)) {
        const QCoreApplication application(argumentCount, &programName);
        return static_cast<int>(command.run(context));
    }
    // Whatever display and desktop theme there may be, the charts come out the same.
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qunsetenv("QT_QPA_PLATFORMTHEME");
    const QApplication application(argumentCount, &programName);
    theme::apply(theme::Scheme::Light);
    return static_cast<int>(command.run(context));
}

int parseAndRun(int argc, char** argv) {
    CLI::App app("Nightjar explores nightly GPU results. Without a command, it opens its window.", "nightjar");
    app.set_version_flag("--version", runner::version_text("nightjar"));
    app.require_subcommand(0, 1);
    app.footer("Exit codes: 0 fine, 1 it ran and found a failure, 2 bad usage or input, 3 it could not run.");

    const char* databaseHelp = "The database; by default $NIGHTJAR_DB, else one in the XDG data folder";
    Context context;
    WindowRequest window;
    Arguments top(app);
    top.texts("PATH", window.importPaths, "Files or folders to import into the window");
    top.flag("--sample", window.withSample, "Open the bundled sample, in a database of its own");
    top.text("--db", context.databasePath, databaseHelp);

    const auto subcommands = makeSubcommands();
    for (const Subcommand& subcommand : subcommands) {
        Arguments arguments(*app.add_subcommand(subcommand.name, subcommand.help));
        subcommand.command->declare(arguments);
        arguments.text("--db", context.databasePath, databaseHelp);
        arguments.flag("--json", context.json, "Print one JSON document");
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : static_cast<int>(ExitCode::BadInput);
    }

    for (const Subcommand& subcommand : subcommands) {
        if (!app.got_subcommand(subcommand.name))
            continue;
        if (window.withSample || !window.importPaths.isEmpty())
            throw InputError("--sample and paths before the command are for the window only");
        if (context.databasePath.isEmpty())
            context.databasePath = defaultDatabasePath();
        return runCommand(*subcommand.command, context, argv[0]);
    }
    window.databasePath = context.databasePath;
    return openWindow(window, argv[0]);
}

} // namespace

int runCommandLine(int argc, char** argv) {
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
