#include "views/inspector/triage_panel.h"

#include "models/analysis/findings/reopening.h"
#include "models/core/error.h"
#include "models/core/wording.h"
#include "models/workspace/workspace.h"
#include "views/inspector/selection_actions.h"
#include "views/widgets/controls.h"

#include <QAction>
#include <QComboBox>
#include <QGridLayout>
#include <QLineEdit>

namespace nightjar {

namespace {

/// Takes over the fields that were changed. A note is added to the one that is there.
Triage withChanges(Triage own, const Triage& before, const Triage& after) {
    own.owner = after.owner != before.owner ? after.owner : own.owner;
    own.issueUrl = after.issueUrl != before.issueUrl ? after.issueUrl : own.issueUrl;
    if (own.note == before.note || (own.note.isEmpty() && after.note != before.note))
        own.note = after.note;
    else if (after.note != before.note)
        own.note =
            (own.note + ' ' + (after.note.startsWith(before.note) ? after.note.mid(before.note.size()) : after.note))
                .simplified();
    return own;
}

} // namespace

TriagePanel::TriagePanel(Workspace& workspace, SelectionActions& actions, QWidget* parent)
    : QWidget(parent),
      m_workspace(workspace),
      m_actions(actions),
      m_state(new QComboBox),
      m_owner(new QLineEdit),
      m_note(new QLineEdit),
      m_issue(new QLineEdit),
      m_problem(wrappedLabel()),
      m_others(wrappedLabel({}, LabelStyle::Muted)) {
    m_state->addItems({"Open", "Acknowledged", "Expected", "Fixed"});
    m_state->setToolTip(
        "Only open problems fail 'nightjar check'. One that grows, spreads or outlasts its fix opens again.");
    m_owner->setPlaceholderText("Owner");
    m_note->setPlaceholderText("Note");
    m_others->hide();
    m_issue->setPlaceholderText("Issue link");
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
    add("Triage owner", m_owner, 0, 1, 1);
    add("Issue link", m_issue, 0, 2, 1);
    add("Triage note", m_note, 1, 0, 3);
    add("Triage problem", m_problem, 2, 0, 3);
    add("Other findings", m_others, 3, 0, 3);

    connect(m_state, &QComboBox::activated, this, [this](int state) { store(static_cast<TriageState>(state)); });
    for (QLineEdit* editor : {m_owner, m_issue, m_note}) {
        connect(editor, &QLineEdit::editingFinished, this, &TriagePanel::commit);
        connect(editor, &QLineEdit::returnPressed, &actions, &SelectionActions::triageLeft);
    }
    connect(&workspace, &Workspace::selectionChanged, this, &TriagePanel::showFinding);
    connect(&actions, &SelectionActions::findingsMarked, this, &TriagePanel::markAlso);
    connect(&actions, &SelectionActions::stateChosen, this, &TriagePanel::store);
    connect(&actions, &SelectionActions::noteRequested, m_note, qOverload<>(&QWidget::setFocus));
    connect(&actions, &SelectionActions::ownerRequested, m_owner, qOverload<>(&QWidget::setFocus));
    connect(actions.triage, &QAction::triggered, this, [this] {
        m_state->setFocus(Qt::ShortcutFocusReason);
        m_state->showPopup();
    });
    hide();
}

void TriagePanel::commit() {
    store(std::nullopt);
}

void TriagePanel::store(std::optional<TriageState> state) {
    if (m_findings.empty())
        return;
    const Triage before = m_findings.front().stored.triage;
    Triage typed{before.state, m_note->text().trimmed(), before.issueUrl, m_owner->text().trimmed()};
    m_note->setModified(false);
    m_owner->setModified(false);
    try {
        typed.issueUrl = checkedIssueUrl(m_issue->text());
        m_issue->setModified(false);
        m_problem->hide();
    } catch (const InputError& error) {
        m_problem->setText("Not stored: " + error.message());
        m_problem->show();
    }
    std::vector<AnchoredEdit> edits;
    for (auto& [stored, anchor] : m_findings) {
        Triage triage = withChanges(stored.triage, before, typed);
        triage.state = state.value_or(triage.state);
        if (std::exchange(stored.triage, triage) != triage)
            edits.push_back({stored, anchor});
    }
    if (edits.empty())
        return;
    m_workspace.editTogether(edits);
    if (state) {
        m_state->setCurrentIndex(static_cast<int>(*state));
        emit m_actions.announced("Marked " +
                                 (m_findings.size() == 1 ? m_findings.front().stored.findingId
                                                         : counted(std::ssize(m_findings), "finding")) +
                                 " as " + nameOf(*state) + ". Edit > Undo takes it back.");
    }
}

void TriagePanel::showFinding() {
    const Finding* finding = m_workspace.findingInFocus();
    const bool isSame = finding != nullptr && !m_findings.empty() && finding->id == m_findings.front().stored.findingId;
    if (!isSame) {
        commit();
        m_problem->hide();
    }
    setVisible(finding != nullptr);
    const Triage before = isSame ? m_findings.front().stored.triage : Triage();
    readStored(isSame ? editedIds() : finding != nullptr ? QStringList{finding->id} : QStringList());
    if (m_findings.empty())
        return;
    const Triage& triage = m_findings.front().stored.triage;
    m_state->setCurrentIndex(static_cast<int>(triage.state));
    // A reload must not take away what is being typed, and the typing must not replace a colleague's new note.
    if (isSame && m_note->isModified() && triage.note != before.note) {
        m_note->setText(withChanges(triage, before, {.note = m_note->text()}).note);
        m_note->setModified(true);
    }
    for (const auto& [editor, text] :
         {std::pair{m_note, triage.note}, {m_issue, triage.issueUrl}, {m_owner, triage.owner}}) {
        if (!isSame || (!editor->isModified() && editor->text() != text)) {
            editor->setText(text);
            editor->setCursorPosition(0);
        }
    }
}

void TriagePanel::markAlso(QStringList ids) {
    if (m_findings.empty())
        return;
    ids.prepend(m_findings.front().stored.findingId);
    ids.removeDuplicates();
    if (ids == editedIds())
        return;
    commit();
    readStored(ids);
}

QStringList TriagePanel::editedIds() const {
    QStringList ids;
    for (const Edited& one : m_findings)
        ids << one.stored.findingId;
    return ids;
}

void TriagePanel::readStored(const QStringList& ids) {
    // Until an edit has been stored and loaded again, the analysis shows what was there before it.
    if (!m_workspace.isLoading())
        m_unloaded.clear();
    for (const Edited& one : m_workspace.isLoading() ? m_findings : std::vector<Edited>())
        m_unloaded[one.stored.findingId] = one.stored.triage;
    m_findings.clear();
    const Analysis& analysis = m_workspace.analysis();
    for (const QString& id : ids) {
        if (const Finding* finding = analysis.findingWithId(id))
            m_findings.push_back(
                {{id, m_unloaded.value(id, finding->triage), scopeOf(analysis, *finding)}, finding->anchor()});
    }
    m_others->setText("Changes go to all " + counted(std::ssize(m_findings), "selected finding") + '.');
    m_others->setVisible(m_findings.size() > 1);
}

} // namespace nightjar
