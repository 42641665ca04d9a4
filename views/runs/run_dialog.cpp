#include "views/runs/run_dialog.h"

#include "models/experiments/attempt.h"
#include "models/experiments/command_text.h"
#include "views/runs/targets_dialog.h"
#include "views/widgets/controls.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QGroupBox>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QSpinBox>

namespace nightjar {
namespace {

/// Where AMD's packages put a release. The version is imported text, so only a plain one becomes a path.
QString rocmLibraryFolder(const QString& version) {
    static const QRegularExpression plain(QRegularExpression::anchoredPattern(R"(\d+(\.\d+)*)"));
    return plain.match(version).hasMatch() ? "/opt/rocm-" + version + "/lib" : QString();
}

} // namespace

Environment RunDialog::SideEditors::environment() const {
    const QString target = where->currentData().toString();
    return {parseVariables(QProcess::splitCommand(variables->text())), libraries->text().trimmed(),
            target.isEmpty() ? std::nullopt : std::optional(findTarget(target))};
}

RunDialog::RunDialog(RunQueue& runs, Selection selection, Purpose purpose, QWidget* parent)
    : QDialog(parent),
      m_runs(runs),
      m_selection(std::move(selection)),
      m_purpose(purpose),
      m_count(new QSpinBox(this)),
      m_untilFailure(new QCheckBox("Stop at the first failure", this)),
      m_inject(new QComboBox(this)),
      m_scale(new QComboBox(this)),
      m_advice(wrappedLabel()),
      m_command(wrappedLabel({}, LabelStyle::Muted)),
      m_run(new QPushButton("Run")) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(purpose == Purpose::AbRun ? "A/B run" : "Run with options");
    setMinimumWidth(760);
    auto* sides = new QHBoxLayout;
    sides->addWidget(makeSide(purpose == Purpose::AbRun ? "A" : "Environment", m_first));
    if (purpose == Purpose::AbRun)
        sides->addWidget(makeSide("B", m_second));
    auto* form = new QFormLayout;
    addOptions(*form);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(m_run, QDialogButtonBox::AcceptRole);
    const QPushButton* editTargets = buttons->addButton("Targets…", QDialogButtonBox::ResetRole);
    m_run->setObjectName("Start run");
    m_command->setObjectName("Run command");
    m_command->setMinimumHeight(fontMetrics().height() * 4);
    auto* column = new QVBoxLayout(this);
    column->addWidget(m_advice);
    column->addLayout(sides);
    column->addLayout(form);
    column->addWidget(m_command, 1);
    column->addWidget(buttons);

    connect(editTargets, &QPushButton::clicked, this, [this] {
        auto* dialog = new TargetsDialog(this);
        connect(dialog, &QDialog::finished, this, &RunDialog::listTargets);
        dialog->open();
    });
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(buttons, &QDialogButtonBox::accepted, this, [this] {
        m_runs.reproduce(m_selection, options());
        accept();
    });
    m_advice->setText(m_runs.prospect(m_selection).note);
    listTargets();
    if (purpose == Purpose::AbRun)
        prefillStacks();
}

QWidget* RunDialog::makeSide(const QString& name, SideEditors& side) const {
    side = {new QComboBox, new QLineEdit, new QLineEdit};
    side.variables->setPlaceholderText("NAME=VALUE …");
    side.libraries->setPlaceholderText("a folder to load from first");
    auto* box = new QGroupBox(name);
    auto* form = new QFormLayout(box);
    for (const auto& [label, editor] : {std::pair<QString, QWidget*>{"Runs on", side.where},
                                        {"Variables", side.variables},
                                        {"Libraries", side.libraries}}) {
        editor->setObjectName(label + ' ' + name);
        form->addRow(label, editor);
    }
    connect(side.where, &QComboBox::activated, this, &RunDialog::showCommand);
    connect(side.variables, &QLineEdit::textChanged, this, &RunDialog::showCommand);
    connect(side.libraries, &QLineEdit::textChanged, this, &RunDialog::showCommand);
    return box;
}

void RunDialog::addOptions(QFormLayout& form) {
    const bool isAb = m_purpose == Purpose::AbRun;
    m_count->setObjectName("Run count");
    m_count->setRange(isAb ? 3 : 1, 10'000);
    m_count->setValue(isAb ? RunnerOptions().rounds : m_purpose == Purpose::Repeat ? 10 : 1);
    m_scale->addItems({"automatic", "small", "full"});
    m_scale->setCurrentText(m_runs.options().scale);
    m_inject->setObjectName("Injected fault");
    m_inject->addItems({"none", "bitflip", "nan", "slow", "hang", "crash"});
    m_inject->setToolTip(
        "Really damages the run, to show what a failing reproduction looks like. It is marked everywhere.");
    form.addRow(isAb ? "Runs of each side" : "Trials", m_count);
    form.addRow("", m_untilFailure);
    form.addRow("Scale", m_scale);
    form.addRow("Inject a fault", m_inject);
    form.setRowVisible(m_untilFailure, !isAb);
    form.setRowVisible(m_inject, !isAb);
    form.setFieldGrowthPolicy(QFormLayout::FieldsStayAtSizeHint);
    connect(m_count, &QSpinBox::valueChanged, this, &RunDialog::showCommand);
    connect(m_untilFailure, &QCheckBox::toggled, this, &RunDialog::showCommand);
    for (const QComboBox* box : {m_scale, m_inject})
        connect(box, &QComboBox::currentIndexChanged, this, &RunDialog::showCommand);
}

void RunDialog::listTargets() {
    for (QComboBox* where : {m_first.where, m_second.where}) {
        if (where == nullptr)
            continue;
        const QVariant chosen = where->currentData();
        where->clear();
        if (m_purpose != Purpose::Original)
            where->addItem("The native runner, here", QString());
        for (const Target& target : loadTargets())
            where->addItem("AORTA on " + target.name, target.name);
        where->setCurrentIndex(std::max(0, where->findData(chosen)));
    }
    showCommand();
}

void RunDialog::prefillStacks() {
    try {
        const RunPlan plan = m_runs.plan(m_selection, {.environment = {.target = Target()}});
        if (!plan.lastGoodStack || !plan.target || plan.lastGoodStack->rocm == plan.target->stack.rocm)
            return;
        m_advice->setText("A is the last good stack (" + plan.lastGoodStack->label() + "), and B the first bad one (" +
                          plan.target->stack.label() +
                          "). The native runner can change only the libraries; for torch too, use a target for each.");
        m_first.libraries->setText(rocmLibraryFolder(plan.lastGoodStack->rocm));
        m_second.libraries->setText(rocmLibraryFolder(plan.target->stack.rocm));
    } catch (const Error&) { // NOLINT(bugprone-empty-catch)
        // Then there are no stacks to offer, and showCommand() says what is wrong.
    }
}

RunnerOptions RunDialog::options() const {
    const Environment first = m_first.environment();
    RunnerOptions chosen = first.target ? RunnerOptions() : m_runs.options();
    chosen.environment = first;
    if (m_purpose == Purpose::AbRun) {
        chosen.second = m_second.environment();
        chosen.rounds = m_count->value();
    } else {
        chosen.trials = m_count->value();
    }
    if (!first.target) {
        chosen.untilFailure = m_untilFailure->isChecked();
        chosen.scale = m_scale->currentIndex() > 0 ? m_scale->currentText() : QString();
        chosen.inject = m_inject->currentIndex() > 0 ? m_inject->currentText() : QString();
    }
    // A hang that was asked for need not be waited out for minutes.
    constexpr double injectedHangSeconds = 30;
    if (chosen.inject == "hang")
        chosen.timeoutSeconds = injectedHangSeconds;
    return chosen;
}

void RunDialog::showCommand() {
    const bool native = m_first.where->currentData().toString().isEmpty() && m_purpose != Purpose::Original;
    for (QWidget* widget : std::initializer_list<QWidget*>{m_untilFailure, m_scale, m_inject})
        widget->setEnabled(native);
    try {
        if (m_first.where->count() == 0)
            throw InputError("There is no target yet. Press Targets to say where AORTA can run.");
        const RunPlan plan = m_runs.plan(m_selection, options());
        QStringList commands;
        for (const Environment* environment :
             {plan.schedule().front(), plan.options.second ? &*plan.options.second : nullptr}) {
            if (environment != nullptr)
                commands << shellText(makeAttempt(plan, *environment, QDir::tempPath())->command());
        }
        m_command->setText("It will run:\n" + (plan.isOriginal() ? commands.join('\n') : commands.first()));
        m_run->setEnabled(true);
    } catch (const Error& error) {
        m_command->setText(error.message());
        m_run->setEnabled(false);
    }
}

} // namespace nightjar
