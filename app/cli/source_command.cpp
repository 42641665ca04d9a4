#include "app/cli/command.h"
#include "app/cli/output.h"
#include "models/ingest/sources.h"
#include "models/readers/json/json.h"
#include "models/report/tables/source_tables.h"
#include "models/store/source_store.h"

namespace nightjar::cli {
namespace {

class SourceCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.choice("ACTION", m_action, {"list", "add", "remove"},
                         "Adding a location again replaces it; removing one keeps its nights");
        arguments.text("LOCATION", m_source.location, "A folder, a file or an http(s) URL");
        arguments.text("--project", m_source.project,
                       "The project or machine that it belongs to, which has lanes of its own");
        arguments.text("--token-env", m_source.tokenVariable,
                       "The environment variable with a bearer token for the URL");
    }

    ExitCode run(const Context& context) override {
        if (m_action != "list" && m_source.location.isEmpty())
            throw InputError("name the folder or URL");
        if (m_action == "add") {
            addSource(context.databasePath, m_source);
            printMessage("Added. 'nightjar sync' and the window read it from now on.");
        } else if (m_action == "remove") {
            removeSource(context.databasePath, m_source.location);
        }
        const std::vector<Source> sources = loadSources(context.databasePath);
        Json list = Json::array();
        for (const Source& source : sources) {
            list.push_back({{"location", source.location},
                            {"project", source.project},
                            {"token_env", source.tokenVariable},
                            {"allowed", isOwnSource(source)},
                            {"checked_at", source.checkedAt ? isoText(*source.checkedAt) : QString()},
                            {"problem", source.problem}});
        }
        if (context.json)
            printJson(list);
        else
            printTable(sourcesTable(sources));
        return ExitCode::Fine;
    }

private:
    QString m_action = "list";
    Source m_source;
};

} // namespace

std::unique_ptr<Command> makeSourceCommand() {
    return std::make_unique<SourceCommand>();
}

} // namespace nightjar::cli
