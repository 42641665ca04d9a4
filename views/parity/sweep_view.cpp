#include "views/parity/sweep_view.h"

#include "models/analysis/artifacts/attribution.h"
#include "models/analysis/artifacts/sweep_assessment.h"
#include "models/core/wording.h"
#include "models/report/tables/artifact_tables.h"
#include "models/report/tables/parity_tables.h"
#include "views/parity/artifact_lists.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QComboBox>

#include <algorithm>

namespace nightjar {
namespace {

QWidget* labelledChooser(const QString& label, QComboBox* box, const QString& name) {
    box->setObjectName(name);
    box->setAccessibleName(name);
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(40);
    auto* widget = new QWidget;
    auto* row = new QHBoxLayout(widget);
    row->setContentsMargins({});
    row->addWidget(plainLabel(label, LabelStyle::Muted));
    row->addWidget(box);
    row->addStretch();
    return widget;
}

QString groupsText(const ParitySweep& sweep, const DigestGroups& grouped) {
    if (sweep.rankFiles().empty())
        return "A report holds counts and no digests. Import the sweep's rank files to see which settings agree.";
    if (grouped.groups.size() < 2)
        return grouped.groups.empty() ? "No launch got as far as this point."
                                      : "Every launch that has a digest gave the same bits.";
    return counted(std::ssize(grouped.groups), "group") + " on rank " + QString::number(grouped.rank) + ". " +
           attribute(grouped).sentences.join(' ');
}

/// The newest earlier sweep of the same set-up, else the nearest other one.
const Artifact* usualComparison(const ArtifactList& sweeps, const Artifact& artifact) {
    const auto unfitness = [&](const Artifact* other) {
        return std::tuple(other == &artifact, other->provenance().setup() != artifact.provenance().setup(),
                          other->time > artifact.time, std::chrono::abs(artifact.time - other->time));
    };
    return std::ranges::min(sweeps, {}, unfitness);
}

} // namespace

SweepView::SweepView(Workspace& workspace, QWidget* parent)
    : QTabWidget(parent),
      m_workspace(workspace),
      m_points(new TableView("Parity points")),
      m_point(new QComboBox),
      m_attribution(wrappedLabel()),
      m_grid(new TableView("Settings by digest")),
      m_launches(new TableView("Parity launches")),
      m_flags(new TableView("Parity flags")),
      m_history(new HistoryTable("Parity history", workspace)),
      m_pointHistory(new TableView("Point history")),
      m_other(new QComboBox),
      m_diff(new TableView("Sweep diff")) {
    setObjectName("Sweep tabs");
    m_attribution->setObjectName("Attribution");
    m_grid->setAlternatingRowColors(false);
    m_grid->setShowGrid(true);
    const auto hint = [](const QString& text) { return wrappedLabel(text, LabelStyle::Muted); };
    addPage("Points", {m_points, hint("A point is a tensor that each rank hashed in each launch. A number counts one "
                                      "rank's different hashes (digests): 1 means that its bits never changed.")});
    addPage("Settings", {labelledChooser("Point", m_point, "Grouped point"), m_attribution, m_grid,
                         hint("Settings with the same letter gave the same bits. A is the largest group.")});
    addPage("Launches", {m_launches});
    addPage("Flags", {m_flags});
    addPage("History", {m_history});
    addPage("Point history", {m_pointHistory});
    addPage("Diff", {labelledChooser("Compare with", m_other, "Other sweep"), m_diff,
                     hint("Bits are compared only between rank files of one program, GPU model and size.")});

    connect(m_point, &QComboBox::activated, this, &SweepView::showGroups);
    connect(m_other, &QComboBox::activated, this, &SweepView::showDiff);
}

void SweepView::addPage(const QString& name, std::initializer_list<QWidget*> widgets) {
    auto* page = new QWidget;
    auto* column = new QVBoxLayout(page);
    column->setContentsMargins(6, 6, 6, 6);
    for (QWidget* widget : widgets)
        column->addWidget(widget, qobject_cast<TableView*>(widget) != nullptr ? 1 : 0);
    addTab(page, name);
}

void SweepView::refresh() {
    const Artifact& artifact = *m_workspace.selectedArtifact();
    const ParitySweep& sweep = *artifact.sweep();
    m_points->setTable(parityPointsTable(sweep, m_workspace.filter()));
    m_launches->setTable(parityLaunchesTable(sweep));
    m_flags->setTable(parityFlagsTable(sweep));
    listChoices(artifact);
    showGroups();
    showHistory(artifact);
    showDiff();
}

void SweepView::listChoices(const Artifact& artifact) {
    const bool isNew = std::exchange(m_shownId, artifact.id) != artifact.id;
    const QString point =
        isNew ? varyingPoints(*artifact.sweep()).value(0, parityControl) : m_point->currentData().toString();
    m_point->clear();
    for (const ParityPoint& one : artifact.sweep()->points)
        m_point->addItem(one.name + (one.isControl() ? " (control)" : one.varies() ? " (varies)" : ""), one.name);
    m_point->setCurrentIndex(std::max(0, m_point->findData(point)));

    ArtifactList others = m_workspace.history().sweeps();
    const qint64 other =
        isNew || m_other->count() == 0 ? usualComparison(others, artifact)->id : m_other->currentData().toLongLong();
    std::erase(others, &artifact);
    listArtifacts(*m_other, others, other);
    m_other->setPlaceholderText("There is no other sweep");
}

void SweepView::showGroups() {
    const ParitySweep& sweep = *m_workspace.selectedArtifact()->sweep();
    const ParityPoint* point = sweep.point(m_point->currentData().toString());
    const DigestGroups grouped = point != nullptr ? groupByDigest(sweep, *point) : DigestGroups();
    m_attribution->setText(groupsText(sweep, grouped));
    m_grid->setTable(grouped.groups.empty() ? TextTable() : digestGridTable(sweep, grouped));
}

void SweepView::showHistory(const Artifact& artifact) {
    constexpr std::size_t mostColumns = 60;
    ArtifactList sweeps = m_workspace.history().sweeps();
    std::ranges::reverse(sweeps);
    m_history->refresh();
    const auto row = std::ranges::find(sweeps, &artifact) - sweeps.begin();
    // Around the selected sweep, so that any stretch of a long history can be seen.
    sweeps.erase(sweeps.begin(),
                 sweeps.begin() + std::max<std::ptrdiff_t>(0, row - static_cast<std::ptrdiff_t>(mostColumns / 2)));
    sweeps.resize(std::min(sweeps.size(), mostColumns));
    m_pointHistory->setTable(pointHistoryTable(sweeps, m_workspace.filter()));
}

void SweepView::showDiff() {
    const Artifact* other = m_workspace.history().artifactWithId(m_other->currentData().toLongLong());
    m_diff->setTable(other != nullptr ? sweepDiffTable(*other, *m_workspace.selectedArtifact()) : TextTable());
}

} // namespace nightjar
