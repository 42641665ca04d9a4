#include "app/cli/command.h"
#include "app/cli/finding_output.h"
#include "models/analysis/findings/reopening.h"
#include "models/store/annotation_store.h"

namespace nightjar::cli {
namespace {

class TriageCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("ID", m_id, "A finding");
        arguments.requiredText("STATE", m_state, "open, acknowledged, expected or fixed");
        arguments.optionalText("--note", m_note, "Replace the note");
        arguments.optionalText("--issue", m_issueUrl, "Replace the link to the issue");
    }

    ExitCode run(const Context& context) override {
        const auto state = fromName<TriageState>(m_state);
        if (!state)
            throw InputError("'" + m_state + "' is no state; use open, acknowledged, expected or fixed");
        const AnalysisPtr analysis = loadAnalysis(context.databasePath);
        const Finding& finding = requireFinding(*analysis, m_id);
        const Triage triage{*state, m_note.value_or(finding.triage.note),
                            checkedIssueUrl(m_issueUrl.value_or(finding.triage.issueUrl))};
        if (triage != finding.triage)
            storeEdit(context.databasePath, TriageEdit{finding.id, triage, scopeOf(*analysis, finding)},
                      finding.anchor());
        printEditedFinding(context, finding.id);
        return ExitCode::Fine;
    }

private:
    QString m_id;
    QString m_state;
    std::optional<QString> m_note;
    std::optional<QString> m_issueUrl;
};

} // namespace

std::unique_ptr<Command> makeTriageCommand() {
    return std::make_unique<TriageCommand>();
}

} // namespace nightjar::cli
