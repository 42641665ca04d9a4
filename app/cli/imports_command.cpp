#include "app/cli/command.h"
#include "app/cli/output.h"
#include "models/readers/json/json.h"
#include "models/report/tables/source_tables.h"

namespace nightjar::cli {
namespace {

class ImportsCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.count("--remove", m_removed, "Remove what this import added, after a backup");
    }

    ExitCode run(const Context& context) override {
        if (m_removed)
            printMessage("Removed. The database as it was is in " + removeImport(context.databasePath, *m_removed));
        const std::vector<PastImport> imports = listImports(context.databasePath);
        Json list = Json::array();
        for (const PastImport& past : imports)
            list.push_back({{"id", past.id},
                            {"time", isoText(past.time)},
                            {"origin", past.origin},
                            {"project", past.project},
                            {"added", past.added}});
        if (context.json)
            printJson(list);
        else
            printTable(importsTable(imports));
        return ExitCode::Fine;
    }

private:
    std::optional<int> m_removed;
};

} // namespace

std::unique_ptr<Command> makeImportsCommand() {
    return std::make_unique<ImportsCommand>();
}

} // namespace nightjar::cli
