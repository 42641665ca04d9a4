#include "views/profile/profile_actions.h"

#include "models/analysis/profiles/stored_profiles.h"
#include "models/experiments/profiling/capture.h"
#include "models/ingest/traces/trace_files.h"
#include "models/ingest/traces/trace_import.h"
#include "models/workspace/workspace.h"
#include "views/profile/profile_window.h"
#include "views/widgets/controls.h"

#include <QAction>
#include <QDateTime>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>

namespace nightjar {
namespace {

void openProfileFiles(const QStringList& paths, QWidget* window) {
    new ProfileWindow(
        "Reading the traces…", [paths](Shell&, const auto& checkStop) { return readProfiles(paths, checkStop); },
        window);
}

/// Nothing if neither the selected cell nor its build as a whole has a trace.
std::optional<QString> tracedCellOfSelection(const Workspace& workspace) {
    const Build* build = workspace.selectedBuild();
    const QStringList cells = build != nullptr ? tracedCells(workspace.history(), *build) : QStringList();
    const QString& selected = workspace.selection().cell;
    if (cells.contains(selected))
        return selected;
    if (selected.isEmpty() && cells.size() == 1)
        return cells.first();
    return cells.contains(QString()) ? std::optional(QString()) : std::nullopt;
}

bool selectedFindingHasProfiles(const Workspace& workspace) {
    const Finding* finding = workspace.selectedFinding();
    return finding != nullptr &&
           hasProfiles(workspace.history(), *finding, profileScopeOf(workspace.history(), *finding));
}

std::optional<CaptureRequest> captureOfSelection(const Workspace& workspace) {
    const Finding* finding = workspace.selectedFinding();
    try {
        if (finding == nullptr || finding->items.empty())
            return std::nullopt;
        CaptureRequest request = captureRequestFor(workspace.databasePath(), workspace.snapshot()->history, *finding);
        return request.command.words.isEmpty() && !request.inEnvironments ? std::nullopt
                                                                          : std::optional(std::move(request));
    } catch (const InputError&) {
        return std::nullopt;
    }
}

void askToCapture(const CaptureRequest& request, const QString& databasePath, QWidget* window) {
    auto* dialog = new QDialog(window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setObjectName("Profile both");
    dialog->setWindowTitle("Profile Both");
    auto* trace = new QLineEdit;
    trace->setObjectName("Trace that it writes");
    trace->setPlaceholderText("None: it is Python with PyTorch");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setText("Run");
    auto* form = new QFormLayout(dialog);
    form->addRow(wrappedLabel("Each side is built apart, and run once under a profiler. That "
                              "shows what got slower, and counts as no timed run."));
    form->addRow(request.inEnvironments ? "Versions:" : "Commits:",
                 plainLabel(Candidate{request.before}.shortId() + " and " + Candidate{request.after}.shortId()));
    if (!request.command.words.isEmpty())
        form->addRow("Command:", wrappedLabel(shellText(request.command.words)));
    form->addRow("&Trace that it writes:", trace);
    form->addRow(buttons);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::accepted, window, [=] {
        CaptureRequest chosen = request;
        chosen.trace = trace->text().trimmed();
        new ProfileWindow(
            "Running both sides under a profiler. Closing this window stops that.",
            [=](Shell& shell, const auto&) { return captureProfiles(chosen, databasePath, shell); }, window);
    });
    dialog->setMinimumWidth(dialog->fontMetrics().averageCharWidth() * 80);
    dialog->open();
}

void chooseTraceToAttach(const Workspace& workspace, QWidget* window) {
    const auto load = [snapshot = workspace.snapshot(), build = workspace.selectedBuild(),
                       cell = workspace.selection().cell, database = workspace.databasePath()](const QString& path) {
        return [snapshot, build, cell, database, path](Shell&, const std::function<void()>& checkStop) {
            Profile profile = readProfile(path, checkStop);
            attachToBuild(database, *build, cell, profile);
            profile.notes << "It is now attached to " + build->label() +
                                 (cell.isEmpty() ? QString() : ", cell " + cell) + '.';
            return std::vector{profile};
        };
    };
    const QString path =
        QFileDialog::getOpenFileName(window, "Attach a Trace to " + workspace.selectedBuild()->label());
    if (!path.isEmpty())
        new ProfileWindow("Reading the trace…", load(path), window);
}

} // namespace

bool openIfProfiles(QStringList paths, QWidget* window) {
    if (paths.isEmpty() || paths.size() > 2 || !std::ranges::all_of(paths, looksLikeProfile))
        return false;
    std::ranges::stable_sort(paths, {},
                             [](const QString& path) { return QFileInfo(path).lastModified().toSecsSinceEpoch(); });
    openProfileFiles(paths, window);
    return true;
}

void chooseTracesToCompare(QWidget* window) {
    const QString before = QFileDialog::getOpenFileName(window, "The Trace from Before");
    const QString after = before.isEmpty()
                              ? QString()
                              : QFileDialog::getOpenFileName(window, "The Trace from After", QFileInfo(before).path());
    if (!after.isEmpty())
        openProfileFiles({before, after}, window);
}

void openSelectedProfile(const Workspace& workspace, QWidget* window) {
    const auto cell = tracedCellOfSelection(workspace);
    const Finding* finding = selectedFindingHasProfiles(workspace) ? workspace.selectedFinding() : nullptr;
    if (finding == nullptr && !cell)
        return;
    new ProfileWindow(
        "Loading the traces…",
        [snapshot = workspace.snapshot(), finding, build = workspace.selectedBuild(), cell](Shell&, const auto&) {
            return finding != nullptr
                       ? profilesOfFinding(*snapshot->history, *finding, profileScopeOf(*snapshot->history, *finding))
                       : profilesUpTo(*snapshot->history, *build, cell.value_or(QString()));
        },
        window);
}

QList<QAction*> makeProfileActions(Workspace& workspace, QWidget* window) {
    QList<QAction*> actions;
    const auto add = [&](const QString& text, const std::function<bool()>& applies, const std::function<void()>& act) {
        auto* action = new QAction(text, window);
        action->setObjectName(QString(text).remove('&'));
        action->setEnabled(false);
        QObject::connect(action, &QAction::triggered, &workspace, act);
        QObject::connect(&workspace, &Workspace::selectionChanged, action, [=] { action->setEnabled(applies()); });
        actions << action;
    };
    add(
        "Show &Profile",
        [&] { return selectedFindingHasProfiles(workspace) || tracedCellOfSelection(workspace).has_value(); },
        [&workspace, window] { openSelectedProfile(workspace, window); });
    add(
        "Profile &Both…", [&] { return captureOfSelection(workspace).has_value(); },
        [&workspace, window] {
            if (const auto request = captureOfSelection(workspace))
                askToCapture(*request, workspace.databasePath(), window);
        });
    add(
        "&Attach a Trace…", [&] { return workspace.selectedBuild() != nullptr; },
        [&workspace, window] { chooseTraceToAttach(workspace, window); });
    return actions;
}

} // namespace nightjar
