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

void listVersions(QComboBox& box, const BuildList& builds, const QString& axis, const QString& chosen) {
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
      m_other(new QComboBox),
      m_from(new QDateEdit),
      m_to(new QDateEdit),
      m_text(new QLineEdit),
      m_clear(new QPushButton("Clear filters")) {
    auto* buildRow = new QHBoxLayout(m_buildFilters);
    buildRow->setContentsMargins({});
    const auto add = [&](const QString& name, QWidget* editor) {
        editor->setObjectName(name);
        editor->setAccessibleName(name);
        QLabel* label = plainLabel(name, LabelStyle::Muted);
        label->setContentsMargins(buildRow->isEmpty() ? 0 : 6, 0, 0, 0);
        buildRow->addWidget(label);
        buildRow->addWidget(editor);
        return label;
    };
    add("Lane", m_lane);
    QList<QComboBox*> boxes{m_lane, m_other};
    for (const QString& key : leadingProperties()) {
        auto* box = boxes.emplace_back(new QComboBox);
        m_leading.push_back({key, add(propertyLabel(key), box), box});
    }
    m_other->setObjectName("Other property");
    m_other->setAccessibleName("Other property");
    m_other->setToolTip("Only the builds with this GPU, driver or other property");
    buildRow->addWidget(m_other);
    add("From", m_from);
    add("To", m_to);
    for (QComboBox* box : boxes) {
        if (box != m_lane)
            connect(box, &QComboBox::currentIndexChanged, this, &FilterBar::commit);
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        box->setMinimumContentsLength(box == m_lane ? 18 : box == m_other ? 8 : 6);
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
            m_workspace.setFilter({.lane = m_lanes.at(index), .text = m_text->text()});
    });

    connect(m_text, &QLineEdit::textChanged, this, &FilterBar::commit);
    connect(m_clear, &QPushButton::clicked, this, &FilterBar::clear);
    connect(&workspace, &Workspace::historyChanged, this, [this] { m_historyChanged = true; });
    connect(&workspace, &Workspace::viewChanged, this, &FilterBar::showFilter);
}

void FilterBar::setFiltersBuilds(bool filtersBuilds) {
    m_filtersBuilds = filtersBuilds;
    m_buildFilters->setVisible(filtersBuilds && !m_lanes.empty());
}

void FilterBar::focusText() {
    m_text->setFocus();
    m_text->selectAll();
}

void FilterBar::clear() {
    m_workspace.setFilter({m_workspace.filter().lane});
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
    m_lanes = history.lanes();
    m_buildFilters->setVisible(m_filtersBuilds && !m_lanes.empty());
    m_lane->clear();
    for (const Lane& lane : m_lanes) {
        const BuildList builds = history.inLane(lane);
        m_lane->addItem(markIcon(markOf(builds.back()->status())), lane.label());
        m_lane->setItemData(
            m_lane->count() - 1,
            plainToolTip(counted(std::ssize(builds), "build") + "; the newest is " + nameOf(builds.back()->status())),
            Qt::ToolTipRole);
        if (lane == filter.lane)
            m_lane->setCurrentIndex(m_lane->count() - 1);
    }
    m_lane->view()->setMinimumWidth(m_lane->view()->sizeHintForColumn(0) + 2 * m_lane->iconSize().width());

    const BuildList builds = history.inLane(filter.lane);
    for (const auto& [key, label, box] : m_leading) {
        listVersions(*box, builds, key, filter.versions.value(key));
        label->setVisible(box->count() > 1);
        box->setVisible(box->count() > 1);
    }
    listOtherProperties(builds, filter);
    const QDate first = utcDate(builds.empty() ? now() : builds.front()->generatedAt);
    const QDate last = utcDate(builds.empty() ? now() : builds.back()->generatedAt);
    m_from->setDateRange(first, last);
    m_to->setDateRange(first, last);
    m_from->setDate(filter.from.isValid() ? filter.from : first);
    m_to->setDate(filter.to.isValid() ? filter.to : last);
}

void FilterBar::listOtherProperties(const BuildList& builds, const Filter& filter) {
    m_other->clear();
    m_other->addItem("More…");
    for (const QString& key : propertyKeys(builds)) {
        const std::vector<VersionGroup> groups =
            isLeadingProperty(key) ? std::vector<VersionGroup>() : groupByVersion(builds, key);
        for (const VersionGroup& group : groups) {
            // A value that every build has would filter nothing.
            if (group.builds.size() == builds.size() && !filter.versions.contains(key))
                continue;
            m_other->addItem(abridged(propertyLabel(key) + ' ' + group.version), QStringList{key, group.version});
            if (filter.versions.value(key) == group.version)
                m_other->setCurrentIndex(m_other->count() - 1);
        }
    }
    m_other->view()->setMinimumWidth(m_other->view()->sizeHintForColumn(0));
    m_other->setVisible(m_other->count() > 1);
}

void FilterBar::commit() {
    if (m_showing)
        return;
    Properties versions;
    for (const VersionBox& leading : m_leading) {
        if (leading.box->currentIndex() > 0)
            versions.insert(leading.key, leading.box->currentData().toString());
    }
    if (const QStringList other = m_other->currentData().toStringList(); !other.isEmpty())
        versions.insert(other.first(), other.last());
    // A date at the end of the lane stays open, so that the next night imported is shown.
    m_workspace.setFilter({.lane = m_workspace.filter().lane,
                           .versions = versions,
                           .from = m_from->date() > m_from->minimumDate() ? m_from->date() : QDate(),
                           .to = m_to->date() < m_to->maximumDate() ? m_to->date() : QDate(),
                           .text = m_text->text()});
}

} // namespace nightjar
