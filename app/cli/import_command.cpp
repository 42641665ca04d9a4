#include "app/cli/command.h"
#include "app/cli/output.h"
#include "models/formats/json.h"
#include "models/import/importer.h"

namespace nightjar::cli {
namespace {

Json remarksJson(const std::vector<FileRemark>& remarks) {
    Json list = Json::array();
    for (const FileRemark& remark : remarks)
        list.push_back({{"path", remark.path.toStdString()}, {"reason", remark.reason}});
    return list;
}

class ImportCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.texts("PATH", m_paths, "Files, folders, or - for standard input");
        arguments.flag("--sample", m_withSample, "Import the bundled sample");
    }

    ExitCode run(const Context& context) override {
        if (m_withSample)
            m_paths << samplePaths();
        if (m_paths.isEmpty())
            throw InputError("name a file or folder to import");
        const ImportReport report = importPaths(context.databasePath, m_paths);
        for (const QString& remark : report.remarks())
            printMessage(remark);
        if (m_withSample)
            printMessage(sampleCredit());
        if (context.json) {
            printJson({{"added", report.added},
                       {"revised", report.revised},
                       {"unchanged", report.unchanged},
                       {"ignored", remarksJson(report.ignored)},
                       {"rejected", remarksJson(report.rejected)},
                       {"warnings", remarksJson(report.warnings)}});
        } else {
            printLine(report.text());
        }
        return report.rejected.empty() ? ExitCode::Fine : ExitCode::BadInput;
    }

private:
    QStringList m_paths;
    bool m_withSample = false;
};

} // namespace

std::unique_ptr<Command> makeImportCommand() {
    return std::make_unique<ImportCommand>();
}

} // namespace nightjar::cli
