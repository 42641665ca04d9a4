#include "views/runs/versions_dialog.h"

#include "models/experiments/bisection/commits.h"
#include "models/experiments/stacks/package_versions.h"
#include "models/workspace/run_queue.h"
#include "models/workspace/shell_task.h"
#include "views/widgets/controls.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QLineEdit>

namespace nightjar {
namespace {

class VersionsDialog : public QDialog {
public:
    VersionsDialog(const Workspace& workspace, RunQueue& runs, const QString& findingId, QWidget* parent)
        : QDialog(parent),
          m_runs(runs),
          m_analysis(workspace.snapshot()),
          m_finding(m_analysis->findingWithId(findingId)),
          m_form(new QFormLayout(this)),
          m_note(wrappedLabel()),
          m_start(new QPushButton("Bisect")) {
        setAttribute(Qt::WA_DeleteOnClose);
        setWindowTitle(("Bisect a package " + findingId).trimmed());
        setMinimumWidth(720);
        if (m_finding != nullptr)
            m_command = loadCommand(commandKey(workspace.databasePath(), m_finding->lane.name)).value_or(m_command);
        m_command.target.clear();
        addFields();

        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
        buttons->addButton(m_start, QDialogButtonBox::AcceptRole);
        m_start->setObjectName("Start version bisection");
        m_note->setObjectName("Versions note");
        m_note->setMinimumHeight(fontMetrics().height() * 3);
        m_form->addRow(m_note);
        m_form->addRow(buttons);
        m_start->setDefault(true);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        connect(m_start, &QPushButton::clicked, this, [this] { m_planned ? start(*m_planned) : plan(); });
    }

private:
    void addFields() {
        const bool needsNoCommand = m_finding != nullptr && isRunByAorta(*m_finding);
        const QString package = m_finding != nullptr ? packagesChangedIn(*m_finding).value(0) : QString();
        m_form->addRow(wrappedLabel("Each version that is tried gets a Python environment of its own, on this "
                                    "machine. Your own packages are left as they are.",
                                    LabelStyle::Muted));
        m_package = addLine("Package", package, "such as numpy");
        m_good = addLine("Good", {}, "a version without the change");
        m_bad = addLine("Bad", {}, "a later version with it");
        m_with = addLine("With", {},
                         m_finding != nullptr
                             ? "other requirements; by default the well-known packages of the first bad build"
                             : "other requirements, such as pytest scipy<2");
        m_index =
            addLine("Index", {}, "a URL or a folder of wheels, such as nightly builds; by default your usual index");
        m_words = addLine("Command", lineOfWords(m_command.words),
                          needsNoCommand ? "by default AORTA runs the finding's cell" : "such as python bench.py");
        m_folder = addLine("Folder", savedFolder(), "where the command runs; by default your home folder");
        m_output = addLine("Output", m_command.output, "the file that it writes; empty if it prints its results");
        const auto showEnds = [this] {
            if (m_finding == nullptr || m_finding->episode.lastGood == nullptr)
                return;
            const QString key = m_package->text().trimmed().toLower();
            m_good->setText(releaseOf(m_finding->episode.lastGood->properties.value(key)));
            m_bad->setText(releaseOf(m_finding->episode.firstSeen->properties.value(key)));
        };
        connect(m_package, &QLineEdit::textChanged, this, showEnds);
        showEnds();
    }

    QString savedFolder() const {
        return m_command.words.isEmpty() ? QString()
                                         : QDir::cleanPath(QDir(m_command.repository).filePath(m_command.folder));
    }

    QLineEdit* addLine(const QString& label, const QString& text, const QString& hint) {
        auto* editor = new QLineEdit(text);
        editor->setObjectName("Versions " + label.toLower());
        editor->setPlaceholderText(hint);
        m_form->addRow(label, editor);
        connect(editor, &QLineEdit::textEdited, this, [this] { ask({}); });
        return editor;
    }

    /// Whatever was planned no longer holds.
    void ask(const QString& note) {
        m_planned.reset();
        m_task.reset();
        m_note->setText(note);
        m_start->setText("Bisect");
        m_start->setEnabled(true);
    }

    BisectionRequest typed() const {
        BisectionRequest request{m_good->text().trimmed(), m_bad->text().trimmed(), m_command};
        ProjectCommand& command = request.command;
        if (m_words->text() != lineOfWords(command.words))
            command.words = wordsOfLine(m_words->text());
        command.output = m_output->text().trimmed();
        command.package = {m_package->text().trimmed(), QProcess::splitCommand(m_with->text()),
                           m_index->text().trimmed()};
        if (command.package.name.isEmpty() || request.good.isEmpty() || request.bad.isEmpty())
            throw InputError("Name the package, and a good and a bad version.");
        return request;
    }

    /// Some finding is nearly always selected, also when the user has something else in mind.
    bool isAboutFinding(const ProjectCommand& command) const {
        return m_finding != nullptr &&
               m_finding->episode.firstSeen->properties.contains(command.package.name.toLower()) &&
               (!isRunByAorta(*m_finding) || command.words == m_command.words);
    }

    void plan() {
        QString folder = m_folder->text().trimmed();
        if (folder.isEmpty() || folder.startsWith("~/"))
            folder.replace(0, 1, QDir::homePath());
        const auto work = [this, folder](BisectionRequest request, Shell& shell) {
            if (!QDir(folder).exists())
                throw InputError("there is no folder " + folder);
            locateIn(request.command, folder, shell);
            const Bisection bisection = isAboutFinding(request.command)
                                            ? planVersionBisection(*m_analysis->history, *m_finding, request, shell)
                                            : planVersionBisection(request, shell);
            return [this, bisection, question = largeDownloadOf(bisection, shell)] {
                if (question.isEmpty()) {
                    start(bisection);
                    return;
                }
                m_planned = bisection;
                m_note->setText(question);
                m_start->setText("Download and bisect");
                m_start->setEnabled(true);
            };
        };
        try {
            m_task.emplace([work, request = typed()](Shell& shell) { return work(request, shell); },
                           [this](const QString& problem) {
                               m_note->setText("⚠ " + problem);
                               m_start->setEnabled(true);
                           });
            m_note->setText("Asking the package index for the versions…");
            m_start->setEnabled(false);
        } catch (const InputError& error) {
            m_note->setText("⚠ " + capitalised(error.message()));
        }
    }

    void start(const Bisection& bisection) {
        if (!isVisible())
            return;
        m_runs.bisect(bisection);
        accept();
    }

    RunQueue& m_runs;
    AnalysisPtr m_analysis;
    const Finding* m_finding;
    ProjectCommand m_command;
    std::optional<Bisection> m_planned; ///< it waits for the user's consent to the download
    QFormLayout* m_form;
    QLineEdit* m_package = nullptr;
    QLineEdit* m_good = nullptr;
    QLineEdit* m_bad = nullptr;
    QLineEdit* m_with = nullptr;
    QLineEdit* m_index = nullptr;
    QLineEdit* m_words = nullptr;
    QLineEdit* m_folder = nullptr;
    QLineEdit* m_output = nullptr;
    QLabel* m_note;
    QPushButton* m_start;
    std::optional<ShellTask> m_task;
};

} // namespace

void openVersionsDialog(const Workspace& workspace, RunQueue& runs, const QString& findingId, QWidget* parent) {
    (new VersionsDialog(workspace, runs, findingId, parent))->open();
}

} // namespace nightjar
