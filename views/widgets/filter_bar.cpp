#include "views/widgets/filter_bar.h"

#include "models/analysis/versions.h"
#include "models/core/wording.h"
#include "models/report/tables/text_table.h"
#include "views/theme/mark_painter.h"
#include "views/widgets/controls.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QComboBox>
#include <QDateEdit>
#include <QLineEdit>
#include <QPushButton>
#include <QScopedValueRollback>

namespace nightjar {
namespace {

void listVersions(QComboBox& box, const BuildList& builds, VersionAxis axis, const QString& chosen) {
    box.clear();
    box.addItem("all", QString());
    for (const VersionGroup& group : groupByVersion(builds, axis))
        box.addItem(group.version, group.version);
    box.setCurrentIndex(box.findData(chosen));
}

} // namespace

FilterBar::FilterBar(Workspace& workspace, QWidget* parent)
    : QWidget(parent),
      m_workspace(workspace),
      m_buildFilters(new QWidget),
      m_lane(new QComboBox),
      m_rocm(new QComboBox),
      m_torch(new QComboBox),
      m_from(new QDateEdit),
      m_to(new QDateEdit),
      m_text(new QLineEdit),
      m_clear(new QPushButton("Clear filters")) {
    auto* buildRow = new QHBoxLayout(m_buildFilters);
    buildRow->setContentsMargins({});
    const auto add = [&](const QString& name, QWidget* editor) {
        editor->setObjectName(name);
        editor->setAccessibleName(name);
        buildRow->addWidget(plainLabel(name, LabelStyle::Muted));
        buildRow->addWidget(editor);
        buildRow->addSpacing(6);
    };
    add("Lane", m_lane);
    add("ROCm", m_rocm);
    add("torch", m_torch);
    add("From", m_from);
    add("To", m_to);
    for (QComboBox* box : {m_lane, m_rocm, m_torch}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        box->setMinimumContentsLength(box == m_lane ? 12 : 6);
    }
    m_lane->setToolTip("The gate runs a pinned image; the canary follows the newest ROCm; local runs are your own.\n"
                       "The symbol is the state of the lane's newest build.");
    for (QDateEdit* edit : {m_from, m_to}) {
        edit->setDisplayFormat("yyyy-MM-dd");
        edit->setCalendarPopup(true);
        edit->setKeyboardTracking(false);
        edit->setToolTip("Dates are in UTC");
        connect(edit, &QDateEdit::dateChanged, this, &FilterBar::commit);
    }
    m_text->setObjectName("Filter text");
    m_text->setAccessibleName("Filter by name");
    m_text->setPlaceholderText("Filter by name (Ctrl+F)");
    m_text->setClearButtonEnabled(true);

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(10, 6, 8, 6);
    row->addWidget(m_buildFilters);
    row->addWidget(m_text, 1);
    row->addWidget(m_clear);

    connect(m_lane, &QComboBox::currentIndexChanged, this, [this](int index) {
        // Another lane has other versions and dates.
        if (!m_showing)
            m_workspace.setFilter({.track = m_tracks.at(index), .text = m_text->text()});
    });
    connect(m_rocm, &QComboBox::currentIndexChanged, this, &FilterBar::commit);
    connect(m_torch, &QComboBox::currentIndexChanged, this, &FilterBar::commit);
    connect(m_text, &QLineEdit::textChanged, this, &FilterBar::commit);
    connect(m_clear, &QPushButton::clicked, this, &FilterBar::clear);
    connect(&workspace, &Workspace::historyChanged, this, [this] { m_historyChanged = true; });
    connect(&workspace, &Workspace::viewChanged, this, &FilterBar::showFilter);
}

void FilterBar::setFiltersBuilds(bool filtersBuilds) {
    m_buildFilters->setEnabled(filtersBuilds);
    m_buildFilters->setToolTip(
        filtersBuilds ? "" : "Lane, versions and dates apply to Trends and Verdicts. This page covers all lanes.");
}

void FilterBar::focusText() {
    m_text->setFocus();
    m_text->selectAll();
}

void FilterBar::clear() {
    m_workspace.setFilter({m_workspace.filter().track});
}

void FilterBar::showFilter() {
    const QScopedValueRollback showing(m_showing, true);
    const Filter& filter = m_workspace.filter();
    const Filter before = std::exchange(m_shown, filter);
    if (std::exchange(m_historyChanged, false) || !filter.admitsSameBuildsAs(before))
        showBuildFilters(filter);
    if (m_text->text() != filter.text)
        m_text->setText(filter.text);
    m_clear->setEnabled(filter.narrows());
}

void FilterBar::showBuildFilters(const Filter& filter) {
    const History& history = m_workspace.history();
    m_tracks = history.tracks();
    m_buildFilters->setVisible(!m_tracks.empty());
    m_lane->clear();
    for (const Track& track : m_tracks) {
        const BuildList builds = history.inTrack(track);
        m_lane->addItem(markIcon(markOf(builds.back()->status())), track.label());
        m_lane->setItemData(
            m_lane->count() - 1,
            plainToolTip(counted(std::ssize(builds), "build") + "; the newest is " + nameOf(builds.back()->status())),
            Qt::ToolTipRole);
        if (track == filter.track)
            m_lane->setCurrentIndex(m_lane->count() - 1);
    }
    m_lane->view()->setMinimumWidth(m_lane->view()->sizeHintForColumn(0) + 2 * m_lane->iconSize().width());

    const BuildList builds = history.inTrack(filter.track);
    listVersions(*m_rocm, builds, VersionAxis::Rocm, filter.rocm);
    listVersions(*m_torch, builds, VersionAxis::Torch, filter.torch);
    const QDate first = utcDate(builds.empty() ? now() : builds.front()->generatedAt);
    const QDate last = utcDate(builds.empty() ? now() : builds.back()->generatedAt);
    m_from->setDateRange(first, last);
    m_to->setDateRange(first, last);
    m_from->setDate(filter.from.isValid() ? filter.from : first);
    m_to->setDate(filter.to.isValid() ? filter.to : last);
}

void FilterBar::commit() {
    if (m_showing)
        return;
    // A date at the end of the lane stays open, so that the next night imported is shown.
    m_workspace.setFilter({.track = m_workspace.filter().track,
                           .rocm = m_rocm->currentData().toString(),
                           .torch = m_torch->currentData().toString(),
                           .from = m_from->date() > m_from->minimumDate() ? m_from->date() : QDate(),
                           .to = m_to->date() < m_to->maximumDate() ? m_to->date() : QDate(),
                           .text = m_text->text()});
}

} // namespace nightjar
