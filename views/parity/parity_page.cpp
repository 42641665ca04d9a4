#include "views/parity/parity_page.h"

#include "models/core/artifact_date.h"
#include "views/inspector/selection_actions.h"
#include "views/parity/artifact_lists.h"
#include "views/parity/check_view.h"
#include "views/parity/document_tree_view.h"
#include "views/parity/sweep_view.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDateTimeEdit>
#include <QMenu>
#include <QPushButton>
#include <QStackedWidget>

namespace nightjar {

ParityPage::ParityPage(Workspace& workspace, SelectionActions& actions, QWidget* parent)
    : Page(workspace, parent),
      m_emptyNote(wrappedLabel("There are no parity sweeps or kernel checks yet. Import a sweep's folder with File > "
                               "Import Folder, or press Run here.",
                               LabelStyle::Muted)),
      m_chooser(new QWidget),
      m_content(new QWidget),
      m_artifacts(new QComboBox),
      m_dateOrigin(plainLabel()),
      m_date(new QDateTimeEdit),
      m_badge(new MarkBadge),
      m_verdict(wrappedLabel({}, LabelStyle::Heading)),
      m_warnings(wrappedLabel()),
      m_views(new QStackedWidget),
      m_sweep(new SweepView(workspace)),
      m_check(new CheckView(workspace)),
      m_tree(new DocumentTreeView) {
    m_emptyNote->setAlignment(Qt::AlignCenter);
    m_artifacts->setObjectName("Artifact");
    m_artifacts->setAccessibleName("Artifact");
    m_artifacts->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_artifacts->setMinimumContentsLength(20);
    m_date->setObjectName("Artifact date");
    m_date->setAccessibleName("Artifact date");
    m_date->setToolTip("Orders the history. It starts as the file's own date, since upstream's files state none.");
    m_date->setTimeSpec(Qt::UTC);
    ignoreWheel(*m_date);
    m_date->setDisplayFormat("yyyy-MM-dd HH:mm 'UTC'");
    m_verdict->setObjectName("Parity verdict");
    m_warnings->setObjectName("Parity warnings");
    m_views->addWidget(m_sweep);
    m_views->addWidget(m_check);
    m_views->addWidget(m_tree);

    auto* chooser = new QHBoxLayout(m_chooser);
    chooser->setContentsMargins({});
    chooser->addWidget(m_artifacts, 1);
    chooser->addWidget(m_dateOrigin);
    chooser->addWidget(m_date);
    auto* top = new QHBoxLayout;
    top->addWidget(m_chooser, 1);
    top->addStretch();
    auto* run = new QPushButton("Run here");
    run->setMenu(new QMenu(run));
    run->menu()->addActions(actions.artifactRuns);
    top->addWidget(run);
    auto* words = new QVBoxLayout;
    words->setSpacing(2);
    words->addWidget(m_verdict);
    words->addWidget(m_warnings);
    auto* verdict = new QHBoxLayout;
    verdict->addWidget(m_badge, 0, Qt::AlignTop);
    verdict->addLayout(words, 1);
    auto* content = new QVBoxLayout(m_content);
    content->setContentsMargins({});
    content->addLayout(verdict);
    content->addWidget(m_views, 1);
    auto* column = new QVBoxLayout(this);
    column->addLayout(top);
    column->addWidget(m_emptyNote, 1);
    column->addWidget(m_content, 1);

    setFocusProxy(m_artifacts);
    remember(m_sweep, "currentIndex");

    connect(m_artifacts, &QComboBox::activated, this,
            [this] { this->workspace().select({.artifactId = m_artifacts->currentData().toLongLong()}); });
    connect(m_date, &QDateTimeEdit::editingFinished, this, &ParityPage::storeDate);
}

void ParityPage::refresh() {
    const ArtifactList artifacts = workspace().history().allArtifacts();
    m_emptyNote->setVisible(artifacts.empty());
    m_chooser->setVisible(!artifacts.empty());
    m_content->setVisible(!artifacts.empty());
    const ArtifactList sweeps = workspace().history().sweeps();
    const qint64 newestSweep = sweeps.empty() ? 0 : sweeps.back()->id;
    listArtifacts(*m_artifacts, artifacts,
                  m_artifacts->count() > 0 ? m_artifacts->currentData().toLongLong() : newestSweep);
}

void ParityPage::showSelection() {
    const Artifact* artifact = workspace().selectedArtifact();
    if (artifact == nullptr) {
        // That brings us back here, with an artifact.
        if (m_artifacts->count() > 0)
            workspace().select({.artifactId = m_artifacts->currentData().toLongLong()});
        return;
    }
    m_artifacts->setCurrentIndex(m_artifacts->findData(artifact->id));
    const DateOrigin origin = dateOriginOf(*artifact);
    m_dateOrigin->setText(origin == DateOrigin::File ? "File's date" : "Date");
    m_dateOrigin->setVisible(origin != DateOrigin::None);
    m_date->setVisible(origin != DateOrigin::None);
    m_shownDate = {artifact->name, std::chrono::floor<std::chrono::minutes>(artifact->time)};
    m_date->setDateTime(
        QDateTime::fromMSecsSinceEpoch(m_shownDate.time.time_since_epoch() / std::chrono::milliseconds(1), Qt::UTC));
    const Assessment assessment = assess(*artifact);
    m_badge->setMark(markOf(assessment));
    m_verdict->setText(assessment.text());
    m_warnings->setText(assessment.warnings.isEmpty() ? QString() : "⚠ " + assessment.warnings.join("\n⚠ "));
    m_warnings->setVisible(!assessment.warnings.isEmpty());
    if (artifact->sweep() != nullptr) {
        m_sweep->refresh();
        m_views->setCurrentWidget(m_sweep);
    } else if (artifact->check() != nullptr) {
        m_check->refresh();
        m_views->setCurrentWidget(m_check);
    } else {
        m_tree->showDocument(workspace().databasePath(), artifact->mainDocumentId());
        m_views->setCurrentWidget(m_tree);
    }
}

void ParityPage::storeDate() {
    const Timestamp time(std::chrono::milliseconds(m_date->dateTime().toMSecsSinceEpoch()));
    if (std::exchange(m_shownDate.time, time) != time)
        workspace().edit(m_shownDate);
}

} // namespace nightjar
