#include "app/cli/command.h"
#include "app/cli/import_output.h"
#include "app/cli/output.h"
#include "models/ingest/importer.h"

namespace nightjar::cli {
namespace {

class ImportCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.texts("PATH", m_paths, "Files, folders, archives, http(s) URLs, or - for standard input");
        arguments.flag("--sample", m_withSample, "Import the bundled sample");
        arguments.text("--project", m_options.project,
                       "The project or machine that it belongs to, which has lanes of its own");
        arguments.text("--token-env", m_options.web.tokenVariable,
                       "The environment variable with a bearer token for the URL");
        arguments.seconds("--timeout", m_timeoutSeconds, "Seconds that a server may stay silent; 30 by default");
    }

    ExitCode run(const Context& context) override {
        if (m_withSample) {
            m_paths << samplePaths();
            printMessage(sampleCredit());
        }
        if (m_paths.isEmpty())
            throw InputError("name a file, folder or URL to import");
        if (!m_options.web.tokenVariable.isEmpty() && std::ranges::count_if(m_paths, isUrl) != 1)
            throw InputError("--token-env goes with exactly one URL, so that no other host is sent the token");
        m_options.web.timeoutSeconds = m_timeoutSeconds.value_or(m_options.web.timeoutSeconds);
        const ImportReport report = importPaths(context.databasePath, m_paths, m_options);
        printImportReport(context, report);
        return report.rejected.empty() ? ExitCode::Fine : ExitCode::BadInput;
    }

private:
    QStringList m_paths;
    bool m_withSample = false;
    ImportOptions m_options;
    std::optional<double> m_timeoutSeconds;
};

} // namespace

std::unique_ptr<Command> makeImportCommand() {
    return std::make_unique<ImportCommand>();
}

} // namespace nightjar::cli
