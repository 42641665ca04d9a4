#include "views/inspector/edit_dialogs.h"

#include "models/analysis/findings/identity.h"
#include "models/analysis/findings/reopening.h"
#include "models/analysis/renames.h"
#include "models/workspace/workspace.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>

namespace nightjar {
namespace {

struct EditDialog {
    QDialog* dialog = nullptr;
    QPushButton* accept = nullptr; ///< disabled at first
};

EditDialog openEditDialog(QWidget* parent, const QString& verb, const QString& explanation,
                          const QList<QWidget*>& editors) {
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(verb);
    dialog->setMinimumWidth(520);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* accept = buttons->addButton(verb, QDialogButtonBox::AcceptRole);
    accept->setObjectName("Confirm");
    accept->setEnabled(false);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    auto* column = new QVBoxLayout(dialog);
    column->addWidget(wrappedLabel(explanation));
    for (QWidget* editor : editors) {
        editor->setAccessibleName(editor->objectName());
        column->addWidget(editor);
    }
    column->addWidget(buttons);
    dialog->open();
    return {dialog, accept};
}

QListWidget* tickList(const QString& name, const QStringList& labels) {
    auto* list = new QListWidget;
    list->setObjectName(name);
    for (const QString& label : labels)
        (new QListWidgetItem(label, list))->setCheckState(Qt::Unchecked);
    return list;
}

QList<int> tickedRows(const QListWidget& list) {
    QList<int> rows;
    for (int row = 0; row < list.count(); ++row) {
        if (list.item(row)->checkState() == Qt::Checked)
            rows << row;
    }
    return rows;
}

} // namespace

void openSplitDialog(Workspace& workspace, QWidget* parent) {
    const Finding* finding = workspace.selectedFinding();
    QListWidget* list = tickList("Cells to split off", finding->cells());
    const EditDialog form = openEditDialog(
        parent, "Split", "Tick the cells that should be a finding of their own, with their own triage.", {list});
    QObject::connect(list, &QListWidget::itemChanged, form.accept, [=] {
        const qsizetype ticked = tickedRows(*list).size();
        form.accept->setEnabled(ticked > 0 && ticked < list->count());
    });
    QObject::connect(form.dialog, &QDialog::accepted, &workspace,
                     [&workspace, snapshot = workspace.snapshot(), finding, list] {
                         QStringList cells;
                         for (const int row : tickedRows(*list))
                             cells << finding->cells().at(row);
                         const FindingAnchor part = partAnchor(*finding, cells, snapshot->history->annotations);
                         workspace.edit(SplitEdit{part.id, finding->triage, scopeOf(*snapshot, *finding)}, part);
                     });
}

void openJoinDialog(Workspace& workspace, QWidget* parent) {
    const JoinEdit offer = likelyRenames(*workspace.selectedFinding());
    QStringList labels;
    for (const Rename& rename : offer.renames)
        labels << rename.from + " → " + rename.to;
    QListWidget* list = tickList("Cells to join", labels);
    const EditDialog form = openEditDialog(
        parent, "Join", "Each ticked cell keeps its history under its new name. Untick those that do other work now.",
        {list});
    QObject::connect(list, &QListWidget::itemChanged, form.accept,
                     [=] { form.accept->setEnabled(!tickedRows(*list).isEmpty()); });
    for (int row = 0; row < list->count(); ++row)
        list->item(row)->setCheckState(Qt::Checked);
    QObject::connect(form.dialog, &QDialog::accepted, &workspace, [&workspace, offer, list] {
        JoinEdit join{offer.project, {}};
        for (const int row : tickedRows(*list))
            join.renames.push_back(offer.renames.at(row));
        workspace.edit(join);
    });
}

void openExcludeDialog(Workspace& workspace, QWidget* parent) {
    const Build& build = *workspace.selectedBuild();
    const QString& cell = workspace.selection().cell;
    std::vector<Exclusion> scopes{{build.lane, build.generatedAt}};
    if (const Result* row = build.find(cell)) {
        scopes.insert(scopes.begin(), {build.lane, build.generatedAt, cell});
        for (const Measurement& measurement : row->measurements)
            scopes.push_back({build.lane, build.generatedAt, cell, measurement.metric.name});
    }
    auto* scope = new QComboBox;
    scope->setObjectName("What to exclude");
    scope->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    for (const Exclusion& exclusion : scopes)
        scope->addItem((exclusion.cell.isEmpty() ? "The whole build " : "") + exclusion.targetText());
    auto* reason = new QLineEdit;
    reason->setObjectName("Reason");
    reason->setPlaceholderText("Why? For example: the host was being reimaged");

    const EditDialog form = openEditDialog(
        parent, "Exclude", "What is excluded stays stored and shown, but findings and comparisons leave it out.",
        {scope, reason});
    reason->setFocus();
    QObject::connect(reason, &QLineEdit::textChanged, form.accept,
                     [=] { form.accept->setEnabled(!reason->text().trimmed().isEmpty()); });
    QObject::connect(form.dialog, &QDialog::accepted, &workspace, [&workspace, scopes, scope, reason] {
        Exclusion exclusion = scopes.at(scope->currentIndex());
        exclusion.reason = reason->text().trimmed();
        workspace.edit(ExclusionEdit{exclusion});
    });
}

void openExclusionList(Workspace& workspace, QWidget* parent) {
    const std::vector<Exclusion> exclusions = workspace.history().annotations.exclusions;
    QStringList labels;
    for (const Exclusion& exclusion : exclusions)
        labels << exclusion.targetText() + ": " + exclusion.reason;
    QListWidget* list = tickList("Exclusions", labels);
    const EditDialog form =
        openEditDialog(parent, "Include again",
                       "These are left out of findings and comparisons. Tick those that should count again.", {list});
    QObject::connect(list, &QListWidget::itemChanged, form.accept,
                     [=] { form.accept->setEnabled(!tickedRows(*list).isEmpty()); });
    QObject::connect(form.dialog, &QDialog::accepted, &workspace, [&workspace, exclusions, list] {
        for (const int row : tickedRows(*list))
            workspace.edit(ExclusionEdit{exclusions.at(row), false});
    });
}

} // namespace nightjar
