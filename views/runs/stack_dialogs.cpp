#include "views/runs/stack_dialogs.h"

#include "models/experiments/stacks/stack_experiment.h"
#include "models/workspace/run_queue.h"
#include "models/workspace/shell_task.h"
#include "views/widgets/controls.h"
#include "views/widgets/document_view.h"
#include "views/widgets/table_view.h"

#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <QSpinBox>

#include <cmath>

namespace nightjar {
namespace {

doc::Document planDetails(const StackPlan& plan) {
    doc::Table table{{{"What changed"}, {"On this machine"}}};
    for (const Factor& factor : plan.factors) {
        table.rows.push_back({factor.label() + ' ' + factor.changeText(),
                              factor.detail.isEmpty() ? doc::strong("It is tried by itself.") : factor.detail});
    }
    doc::Document out;
    out.paragraph(plan.prospect());
    out.table(std::move(table));
    return out;
}

class StacksDialog : public QDialog {
public:
    StacksDialog(RunQueue& runs, const StackPlan& plan, const std::function<void()>& nativeRun, QWidget* parent)
        : QDialog(parent), m_download(wrappedLabel()), m_run(new QPushButton("Download and run")) {
        setAttribute(Qt::WA_DeleteOnClose);
        setWindowTitle("Reproduce on both stacks");
        resize(720, 300);
        auto* details = new DocumentView("Stack plan");
        details->setContent(planDetails(plan));
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
        buttons->addButton(m_run, QDialogButtonBox::AcceptRole);
        const QPushButton* environments = buttons->addButton("Environments…", QDialogButtonBox::ResetRole);
        QPushButton* native = buttons->addButton("Quick look instead", QDialogButtonBox::ResetRole);
        native->setObjectName("Quick look instead");
        native->setToolTip("The native runner needs no download, and cannot show what a change of torch does");
        native->setVisible(nativeRun != nullptr);
        m_download->setObjectName("Stack download");
        m_run->setObjectName("Download and run");
        m_run->setEnabled(false);
        auto* column = new QVBoxLayout(this);
        column->addWidget(details, 1);
        column->addWidget(m_download);
        column->addWidget(buttons);

        connect(environments, &QPushButton::clicked, this, [this] { openEnvironmentsDialog(this); });
        connect(native, &QPushButton::clicked, this, [this, nativeRun] {
            nativeRun();
            accept();
        });
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        connect(m_run, &QPushButton::clicked, this, [this, &runs, plan] {
            runs.run(stackExperiment(plan));
            accept();
        });
        if (!plan.trials.empty())
            askForSize(plan);
    }

private:
    void askForSize(const StackPlan& plan) {
        m_download->setText("Asking the package index for the size…");
        m_task.emplace(
            [this, plan](Shell& shell) { return [this, download = downloadFor(plan, shell)] { offer(download); }; },
            [this](const QString& problem) { m_download->setText("⚠ " + problem); });
    }

    void offer(const StackDownload& download) {
        m_download->setText(download.text());
        m_run->setEnabled(true);
        m_run->setFocus();
        if (download.environments == 0 && isVisible())
            m_run->click();
    }

    QLabel* m_download;
    QPushButton* m_run;
    std::optional<ShellTask> m_task;
};

class EnvironmentsDialog : public QDialog {
public:
    explicit EnvironmentsDialog(QWidget* parent)
        : QDialog(parent),
          m_table(new TableView("Environments")),
          m_note(wrappedLabel()),
          m_cap(new QSpinBox),
          m_remove(new QPushButton("Remove")) {
        setAttribute(Qt::WA_DeleteOnClose);
        setWindowTitle("Environments");
        resize(720, 380);
        m_table->setSelectionMode(QAbstractItemView::SingleSelection);
        m_note->setObjectName("Environments note");
        m_remove->setObjectName("Remove environment");
        m_cap->setObjectName("Environment cap");
        m_cap->setAccessibleName("Cap");
        m_cap->setRange(0, 99'999);
        m_cap->setSuffix(" GB");
        m_cap->setValue(static_cast<int>(std::min<double>(std::ceil(environmentCapGigabytes()), m_cap->maximum())));
        // A cap removes at once, so half a typed number must not count.
        auto* apply = new QPushButton("Set the cap");
        apply->setObjectName("Set the cap");
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
        auto* row = new QHBoxLayout;
        row->addWidget(m_remove);
        row->addSpacing(24);
        row->addWidget(m_cap);
        row->addWidget(apply);
        row->addWidget(buttons, 1);
        auto* column = new QVBoxLayout(this);
        column->addWidget(m_table, 1);
        column->addWidget(m_note);
        column->addLayout(row);
        for (QPushButton* button : {m_remove, apply})
            button->setAutoDefault(false);

        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        connect(m_table, &TableView::currentRowChanged, this,
                [this](int current) { m_remove->setEnabled(current >= 0); });
        connect(m_remove, &QPushButton::clicked, this, [this] {
            if (const int current = m_table->currentRow(); current >= 0)
                change([id = m_shown.at(current).id] { removeEnvironment(id); });
        });
        connect(apply, &QPushButton::clicked, this,
                [this] { change([cap = m_cap->value()] { setEnvironmentCap(cap); }); });
        list({});
    }

private:
    /// Removing gigabytes takes a while.
    void change(const std::function<void()>& work) {
        m_note->setText("Working…");
        m_task.emplace(
            [this, work](Shell&) {
                work();
                return [this] { list({}); };
            },
            [this](const QString& problem) { list(problem); });
    }

    void list(const QString& problem) {
        m_shown = cachedEnvironments();
        TextTable table{{{"Holds", Qt::AlignLeft, {}, 20}, {"Size", Qt::AlignRight}, {"Last used"}}};
        qint64 total = 0;
        for (const CachedEnvironment& one : m_shown) {
            table.rows.push_back({{one.title, Mark::None, one.folder + '\n' + one.packages.join(", ")},
                                  {sizeText(one.bytes), Mark::None, {}, static_cast<double>(one.bytes)},
                                  {minuteText(one.lastUsed)}});
            total += one.bytes;
        }
        m_table->setTable(std::move(table));
        m_table->setCurrentRow(0);
        m_remove->setEnabled(!m_shown.empty());
        const QString state = m_shown.empty() ? "There are none. Reproduce and Bisect build what they need."
                                              : sizeText(total) + " in all.";
        m_note->setText(problem.isEmpty() ? state + " Past the cap, those that were used longest ago are removed."
                                          : "⚠ " + problem);
    }

    std::vector<CachedEnvironment> m_shown;
    TableView* m_table;
    QLabel* m_note;
    QSpinBox* m_cap;
    QPushButton* m_remove;
    std::optional<ShellTask> m_task;
};

} // namespace

void openStacksDialog(RunQueue& runs, const StackPlan& plan, const std::function<void()>& nativeRun, QWidget* parent) {
    (new StacksDialog(runs, plan, nativeRun, parent))->open();
}

void openEnvironmentsDialog(QWidget* parent) {
    (new EnvironmentsDialog(parent))->open();
}

} // namespace nightjar
