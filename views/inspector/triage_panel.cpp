#include "views/inspector/triage_panel.h"

#include "models/analysis/findings/reopening.h"
#include "models/core/error.h"
#include "models/workspace/workspace.h"
#include "views/widgets/controls.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLineEdit>

namespace nightjar {

TriagePanel::TriagePanel(Workspace& workspace, QWidget* parent)
    : QWidget(parent),
      m_workspace(workspace),
      m_state(new QComboBox),
      m_note(new QLineEdit),
      m_issue(new QLineEdit),
      m_problem(wrappedLabel()) {
    m_state->addItems({"Open", "Acknowledged", "Expected", "Fixed"});
    m_state->setToolTip(
        "Only open problems fail 'nightjar check'. One that grows, spreads or outlasts its fix opens again.");
    m_note->setPlaceholderText("Note");
    m_issue->setPlaceholderText("Link to the issue");
    m_problem->hide();
    ignoreWheel(*m_state);

    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    const auto add = [&](const QString& name, QWidget* editor, int row, int column, int width) {
        editor->setObjectName(name);
        editor->setAccessibleName(name);
        grid->addWidget(editor, row, column, 1, width);
    };
    add("Triage state", m_state, 0, 0, 1);
    add("Issue link", m_issue, 0, 1, 1);
    add("Triage note", m_note, 1, 0, 2);
    add("Triage problem", m_problem, 2, 0, 2);

    connect(m_state, &QComboBox::activated, this, &TriagePanel::commit);
    connect(m_note, &QLineEdit::editingFinished, this, &TriagePanel::commit);
    connect(m_issue, &QLineEdit::editingFinished, this, &TriagePanel::commit);
    connect(&workspace, &Workspace::selectionChanged, this, &TriagePanel::showFinding);
    hide();
}

void TriagePanel::commit() {
    if (m_findingId.isEmpty())
        return;
    Triage triage{static_cast<TriageState>(m_state->currentIndex()), m_note->text().trimmed(), m_stored.issueUrl,
                  m_stored.owner};
    m_note->setModified(false);
    try {
        triage.issueUrl = checkedIssueUrl(m_issue->text());
        m_issue->setModified(false);
        m_problem->hide();
    } catch (const InputError& error) {
        m_problem->setText("Not stored: " + error.message());
        m_problem->show();
    }
    if (triage.state != m_stored.state)
        emit announced("Marked " + m_findingId + " as " + nameOf(triage.state) + ". Edit > Undo takes it back.");
    if (std::exchange(m_stored, triage) != triage)
        m_workspace.edit(TriageEdit{m_findingId, triage, m_scope}, m_anchor);
}

void TriagePanel::offerStates() {
    m_state->setFocus(Qt::ShortcutFocusReason);
    m_state->showPopup();
}

void TriagePanel::showFinding() {
    const Finding* finding = m_workspace.findingInFocus();
    const bool isSame = finding != nullptr && finding->id == m_findingId;
    if (!isSame) {
        commit();
        m_problem->hide();
    }
    m_findingId = finding != nullptr ? finding->id : QString();
    setVisible(finding != nullptr);
    if (finding == nullptr)
        return;
    m_anchor = finding->anchor();
    m_scope = scopeOf(m_workspace.analysis(), *finding);
    m_stored = finding->triage;
    m_state->setCurrentIndex(static_cast<int>(m_stored.state));
    // A reload must not take away what is being typed.
    for (const auto& [editor, text] : {std::pair{m_note, m_stored.note}, {m_issue, m_stored.issueUrl}}) {
        if (!isSame || !editor->isModified())
            editor->setText(text);
    }
}

} // namespace nightjar
