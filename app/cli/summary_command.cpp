#include "app/cli/command.h"
#include "app/cli/output.h"
#include "models/analysis/catalog.h"
#include "models/analysis/selector.h"
#include "models/formats/json.h"
#include "models/repro/run_plan.h"
#include "models/store/history_loader.h"
#include "models/summary/markdown.h"
#include "models/summary/result_summary.h"

namespace nightjar::cli {
namespace {

class SummaryCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("CELL", m_cell, "Only this cell of the build");
        arguments.text("--build", m_build, "latest, a date, a commit prefix, rocm=VERSION or torch=VERSION");
        arguments.text("--lane", m_lane, "The lane, unless the selector starts with one");
        arguments.text("-o,--output", m_output, "Write to this file");
    }

    ExitCode run(const Context& context) override {
        const HistoryPtr history = loadHistory(context.databasePath);
        const Build& build = *selectBuilds(*history, m_build, m_lane).back();
        const SummaryContext summary{*history, RunnerProgram().nativeCellsOrNone()};
        const QString markdown =
            toMarkdown(m_cell.isEmpty() ? summariseBuild(summary, build)
                                        : summariseCell(summary, build, resolveCell(cellsOf({&build}), m_cell)));
        writeOutput(m_output, context.json ? QByteArray::fromStdString(Json{{"markdown", markdown}}.dump(2) + '\n')
                                           : markdown.toUtf8());
        return ExitCode::Fine;
    }

private:
    QString m_cell;
    QString m_build = "latest";
    QString m_lane = gateLane;
    QString m_output;
};

} // namespace

std::unique_ptr<Command> makeSummaryCommand() {
    return std::make_unique<SummaryCommand>();
}

} // namespace nightjar::cli
