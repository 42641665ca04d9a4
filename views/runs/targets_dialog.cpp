#include "views/runs/targets_dialog.h"

#include "models/core/error.h"
#include "models/experiments/environment.h"
#include "views/widgets/controls.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QProcess>
#include <QPushButton>

namespace nightjar {

TargetsDialog::TargetsDialog(QWidget* parent)
    : QDialog(parent),
      m_name(new QComboBox),
      m_checkout(new QLineEdit),
      m_prefix(new QLineEdit),
      m_programs(new QLineEdit),
      m_nightlyHardware(new QCheckBox("It has the nightly's hardware, so the nightly's bounds may apply")),
      m_problem(wrappedLabel()) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Targets");
    setMinimumWidth(620);
    m_name->setEditable(true);
    m_name->lineEdit()->setPlaceholderText("choose one, or type a new name");
    m_checkout->setPlaceholderText("the checkout of AORTA or of your project, on the target");
    m_prefix->setPlaceholderText("ssh host, docker exec -i box, or srun; empty for this machine");
    m_programs->setPlaceholderText("a folder to look in first for programs, such as .venv/bin");
    auto* form = new QFormLayout(this);
    for (const auto& [label, editor] : {std::pair<QString, QWidget*>{"Name", m_name},
                                        {"Checkout", m_checkout},
                                        {"Prefix", m_prefix},
                                        {"Programs", m_programs}}) {
        editor->setObjectName("Target " + label.toLower());
        form->addRow(label, editor);
    }
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Save | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Save)->setObjectName("Save target");
    const QPushButton* remove = buttons->addButton("Remove", QDialogButtonBox::ResetRole);
    form->addRow("", m_nightlyHardware);
    form->addRow(m_problem);
    form->addRow(buttons);

    for (const Target& target : loadTargets())
        m_name->addItem(target.name);
    connect(m_name, &QComboBox::activated, this, &TargetsDialog::showTarget);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(remove, &QPushButton::clicked, this, [this] { change([this] { removeTarget(m_name->currentText()); }); });
    connect(buttons, &QDialogButtonBox::accepted, this, [this] {
        change([this] {
            saveTarget({m_name->currentText().trimmed(), m_checkout->text().trimmed(),
                        QProcess::splitCommand(m_prefix->text()), m_programs->text().trimmed(),
                        m_nightlyHardware->isChecked()});
        });
    });
    showTarget();
}

void TargetsDialog::showTarget() {
    for (const Target& target : loadTargets()) {
        if (target.name != m_name->currentText())
            continue;
        QStringList words;
        for (QString word : withoutSecrets(target.prefix))
            words << (word.contains(' ') || word.contains('"') ? '"' + word.replace('"', R"(""")") + '"' : word);
        m_checkout->setText(target.checkout);
        m_prefix->setText(words.join(' '));
        m_programs->setText(target.programs);
        m_nightlyHardware->setChecked(target.isNightlyHardware);
    }
}

void TargetsDialog::change(const std::function<void()>& work) {
    try {
        work();
        accept();
    } catch (const Error& error) {
        m_problem->setText(error.message());
    }
}

} // namespace nightjar
