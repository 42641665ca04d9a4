#include "app/cli/command.h"
#include "app/cli/output.h"
#include "models/store/documents.h"

namespace nightjar::cli {
namespace {

class ExportCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("-o,--output", m_output, "Write to this file");
        arguments.text("--lane", m_options.lane, "Only this lane");
        arguments.flag("--all-revisions", m_options.includeSuperseded,
                       "Also the revisions that later imports replaced");
    }

    ExitCode run(const Context& context) override {
        writeOutput(m_output, [&](QIODevice& output) { exportNights(context.databasePath, m_options, output); });
        return ExitCode::Fine;
    }

private:
    QString m_output;
    ExportOptions m_options;
};

} // namespace

std::unique_ptr<Command> makeExportCommand() {
    return std::make_unique<ExportCommand>();
}

} // namespace nightjar::cli
