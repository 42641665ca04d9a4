#include "views/runs/bisect_dialog.h"

#include "models/core/wording.h"
#include "models/experiments/bisection/commits.h"
#include "views/runs/targets_dialog.h"
#include "views/widgets/controls.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QSpinBox>

namespace nightjar {
namespace {

std::optional<double> secondsIn(const QSpinBox& minutes) {
    return minutes.value() > 0 ? std::optional(60.0 * minutes.value()) : std::nullopt;
}

QLayout* withButton(QWidget* editor, QPushButton* button) {
    button->setAutoDefault(false);
    auto* row = new QHBoxLayout;
    row->addWidget(editor, 1);
    row->addWidget(button);
    return row;
}

} // namespace

BisectDialog::BisectDialog(RunQueue& runs, BisectionRequest request, QString findingId, QWidget* parent)
    : QDialog(parent),
      m_runs(runs),
      m_request(std::move(request)),
      m_findingId(std::move(findingId)),
      m_form(new QFormLayout(this)),
      m_problem(wrappedLabel()) {
    const bool isOfFinding = !m_findingId.isEmpty();
    const QString verb = m_request.comparesEndsOnly ? "Reproduce" : "Bisect";
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle((verb + ' ' + m_findingId).trimmed());
    setMinimumWidth(720);
    m_form->addRow(
        wrappedLabel(QString(isOfFinding ? "Say once how these results are made; it is kept in your settings. " : "") +
                         "Each commit is built and run in a copy of its own, and your checkout is only read.",
                     LabelStyle::Muted));
    const ProjectCommand& command = m_request.command;
    addRepository();
    m_setup = addLine("Set-up", command.setup, "what builds it, such as make -j; run once for each commit");
    m_command = addLine("Command", lineOfWords(command.words), "such as python bench.py");
    m_output = addLine("Output", command.output, "the file that it writes; empty if it prints its results");
    addTargets();
    m_good = addLine("Good", m_request.good, "a commit without the change");
    m_bad = addLine("Bad", m_request.bad, "a later commit with it");
    m_cell = addLine("Cell", {}, "by default the one that differs most clearly; 'command' for the exit code");
    m_metric = addLine("Metric", {}, "by default the one that differs most clearly; or wall_time");
    for (QLineEdit* editor : {m_cell, m_metric})
        m_form->setRowVisible(editor, !isOfFinding);
    m_timeout = addMinutes("Time limit", "A run that takes longer has hung, and so failed");
    m_budget = addMinutes("Time budget", "After this no further build or run starts, and Resume goes on");

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* run = buttons->addButton(verb, QDialogButtonBox::AcceptRole);
    run->setObjectName("Start bisection");
    m_problem->setObjectName("Bisection problem");
    m_form->addRow(m_problem);
    m_form->addRow(buttons);
    run->setDefault(true);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(buttons, &QDialogButtonBox::accepted, this, &BisectDialog::start);
}

QLineEdit* BisectDialog::addLine(const QString& label, const QString& text, const QString& hint) {
    auto* editor = new QLineEdit(text);
    editor->setObjectName("Bisect " + label.toLower());
    editor->setPlaceholderText(hint);
    m_form->addRow(label, editor);
    return editor;
}

void BisectDialog::addRepository() {
    const ProjectCommand& command = m_request.command;
    m_repository = new QLineEdit(
        command.repository.isEmpty() ? QString() : QDir::cleanPath(command.repository + '/' + command.folder));
    m_repository->setObjectName("Bisect repository");
    m_repository->setAccessibleName("Repository");
    m_repository->setPlaceholderText("the folder of your git checkout in which the command runs");
    auto* browse = new QPushButton("Browse…");
    m_form->addRow("Repository", withButton(m_repository, browse));
    connect(browse, &QPushButton::clicked, this, [this] {
        if (const QString folder = QFileDialog::getExistingDirectory(this, {}, m_repository->text()); !folder.isEmpty())
            m_repository->setText(folder);
    });
}

void BisectDialog::addTargets() {
    m_target = new QComboBox;
    m_target->setObjectName("Bisect target");
    m_target->setAccessibleName("Runs on");
    auto* edit = new QPushButton("Targets…");
    m_form->addRow("Runs on", withButton(m_target, edit));
    listTargets(m_request.command.target);
    connect(edit, &QPushButton::clicked, this, [this] {
        auto* dialog = new TargetsDialog(this);
        connect(dialog, &QDialog::finished, this, [this] { listTargets(m_target->currentData().toString()); });
        dialog->open();
    });
}

void BisectDialog::listTargets(const QString& chosen) {
    m_target->clear();
    m_target->addItem("This machine", QString());
    for (const Target& target : loadTargets())
        m_target->addItem(target.name, target.name);
    m_target->setCurrentIndex(std::max(0, m_target->findData(chosen)));
}

QSpinBox* BisectDialog::addMinutes(const QString& label, const QString& meaning) {
    auto* minutes = new QSpinBox;
    minutes->setRange(0, 99'999);
    minutes->setSpecialValueText("none");
    minutes->setSuffix(" min");
    minutes->setAccessibleName(label);
    auto* row = new QHBoxLayout;
    row->addWidget(minutes);
    row->addWidget(plainLabel(meaning, LabelStyle::Muted), 1);
    m_form->addRow(label, row);
    return minutes;
}

BisectionRequest BisectDialog::typed() const {
    BisectionRequest request = m_request;
    ProjectCommand& command = request.command;
    if (m_command->text() != lineOfWords(command.words)) {
        command.words = wordsOfLine(m_command->text());
        command.seconds = 0;
    }
    command.setup = m_setup->text().trimmed();
    command.output = m_output->text().trimmed();
    command.target = m_target->currentData().toString();
    request.good = m_good->text().trimmed();
    request.bad = m_bad->text().trimmed();
    request.cell = m_cell->text().trimmed();
    request.metric = m_metric->text().trimmed();
    request.timeoutSeconds = secondsIn(*m_timeout);
    if (command.words.isEmpty())
        throw InputError("name the command to run");
    if (command.lacksSecrets())
        throw InputError("a secret is never saved; type it again in the place of " + hiddenMark);
    if (request.good.isEmpty() || request.bad.isEmpty())
        throw InputError("name a good and a bad end");

    QString folder = m_repository->text().trimmed();
    if (folder.startsWith("~/"))
        folder.replace(0, 1, QDir::homePath());
    Shell shell;
    if (folder.isEmpty() || !locateIn(command, folder, shell))
        throw InputError(folder.isEmpty() ? "name the repository" : "there is no git repository at " + folder);
    for (const QString& end : {request.good, request.bad})
        Commits(command).named(end, shell);
    return request;
}

void BisectDialog::start() {
    try {
        const BisectionRequest request = typed();
        if (!m_findingId.isEmpty())
            m_runs.rememberCommand(m_findingId, request.command);
        m_runs.bisect(request, m_findingId, secondsIn(*m_budget));
        accept();
    } catch (const Error& error) {
        m_problem->setText("⚠ " + capitalised(error.message()) + '.');
    }
}

} // namespace nightjar
