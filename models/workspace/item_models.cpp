#include "models/workspace/item_models.h"

#include "models/analysis/selector.h"
#include "models/analysis/versions.h"
#include "models/core/wording.h"

namespace nightjar {

void TextTableModel::setTable(TextTable table) {
    if (table.rows.empty() || table.rows.size() != m_table.rows.size() ||
        table.columns.size() != m_table.columns.size()) {
        beginResetModel();
        m_table = std::move(table);
        endResetModel();
        return;
    }
    m_table = std::move(table);
    emit headerDataChanged(Qt::Horizontal, 0, columnCount() - 1);
    emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
}

int TextTableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_table.rows.size());
}

int TextTableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_table.columns.size());
}

QVariant TextTableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const TableCell& cell = m_table.rows.at(index.row()).at(index.column());
    switch (role) {
    case Qt::DisplayRole: return cell.text;
    case Qt::ToolTipRole: return cell.toolTip.isEmpty() ? QVariant() : plainToolTip(cell.toolTip);
    case Qt::TextAlignmentRole: return (m_table.columns.at(index.column()).alignment | Qt::AlignVCenter).toInt();
    case markRole: return QVariant::fromValue(cell.mark);
    case stressRole: return cell.stressed;
    case tintRole: return cell.tint ? QVariant(*cell.tint) : QVariant();
    case sortRole: return cell.sortKey ? QVariant(*cell.sortKey) : QVariant(cell.text);
    default: return {};
    }
}

QVariant TextTableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount())
        return {};
    const TextTable::Column& column = m_table.columns.at(section);
    if (role == Qt::TextAlignmentRole)
        return (column.alignment | Qt::AlignVCenter).toInt();
    if (role == Qt::ToolTipRole && !column.meaning.isEmpty())
        return plainToolTip(column.meaning);
    return role == Qt::DisplayRole ? column.title : QVariant();
}

void SideListModel::show(HistoryPtr history) {
    beginResetModel();
    m_history = std::move(history);
    m_sides.clear();
    for (const Lane& lane : m_history->lanes()) {
        BuildList builds = m_history->inLane(lane);
        std::erase_if(builds, [](const Build* build) { return build->isExperiment(); });
        for (const QString& axis : steadyPropertyKeys(builds)) {
            if (!isLeadingProperty(axis) && (isMinorProperty(axis) || groupByVersion(builds, axis).size() < 2))
                continue;
            for (const VersionGroup& group : groupByVersion(builds, axis)) {
                m_sides.push_back({nullptr,
                                   lane.name + ' ' + propertyLabel(axis) + ' ' + group.version + " (" +
                                       counted(std::ssize(group.builds), "build") + ')',
                                   lane.name + ':' + axis + '=' + group.version});
            }
        }
        for (auto index = std::ssize(builds) - 1; index >= 0; --index)
            m_sides.push_back({builds[index]});
    }
    endResetModel();
}

int SideListModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_sides.size());
}

QVariant SideListModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const auto& [build, label, selector] = m_sides.at(index.row());
    if (role == Qt::UserRole)
        return build != nullptr ? exactSelectorFor(*build) : selector;
    if (role == Qt::DisplayRole || role == Qt::EditRole)
        return build != nullptr ? build->lane + ' ' + minuteText(build->generatedAt) + "  " +
                                      dotted({laneOf(*build).setup, stackText(build->properties)})
                                : label;
    return {};
}

} // namespace nightjar
