#include "models/items/text_table_model.h"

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

} // namespace nightjar
