#pragma once

#include "models/core/history.h"
#include "models/report/tables/text_table.h"

#include <QAbstractListModel>
#include <QAbstractTableModel>

#include <vector>

namespace nightjar {

/// Shows a table that was worked out beforehand.
class TextTableModel : public QAbstractTableModel {
    Q_OBJECT

public:
    static constexpr int sortRole = markRole + 1;
    static constexpr int stressRole = markRole + 2;
    static constexpr int tintRole = markRole + 3;

    using QAbstractTableModel::QAbstractTableModel;

    /// A table of the same shape is updated in place, which keeps the views' selection and scroll position.
    void setTable(TextTable table);

    const TextTable& table() const { return m_table; }
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    TextTable m_table;
};

/// What can be a side of a comparison: each lane's versions, then its builds from the newest. Qt::UserRole gives its
/// selector.
class SideListModel : public QAbstractListModel {
public:
    using QAbstractListModel::QAbstractListModel;

    void show(HistoryPtr history);
    int rowCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;

private:
    /// A build's words are made when they are asked for, since there may be thousands.
    struct Side {
        const Build* build = nullptr;
        QString label{};
        QString selector{};
    };

    HistoryPtr m_history;
    std::vector<Side> m_sides;
};

} // namespace nightjar
