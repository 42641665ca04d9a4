#include "app/cli/command.h"
#include "app/cli/finding_output.h"
#include "models/analysis/catalog.h"
#include "models/analysis/findings/identity.h"
#include "models/analysis/findings/reopening.h"
#include "models/store/annotation_store.h"

namespace nightjar::cli {
namespace {

class SplitCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("ID", m_id, "A finding");
        arguments.requiredTexts("CELL", m_cells, "The cells that become a finding of their own");
    }

    ExitCode run(const Context& context) override {
        const AnalysisPtr analysis = loadAnalysis(context.databasePath);
        const Finding& finding = requireFinding(*analysis, m_id);
        for (QString& cell : m_cells)
            cell = resolveCell(finding.cells(), cell);
        const FindingAnchor part = partAnchor(finding, m_cells, analysis->history->annotations);
        storeEdit(context.databasePath, SplitEdit{part.id, finding.triage, scopeOf(*analysis, finding)}, part);
        printEditedFinding(context, part.id);
        return ExitCode::Fine;
    }

private:
    QString m_id;
    QStringList m_cells;
};

} // namespace

std::unique_ptr<Command> makeSplitCommand() {
    return std::make_unique<SplitCommand>();
}

} // namespace nightjar::cli
