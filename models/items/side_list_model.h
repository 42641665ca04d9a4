#pragma once

#include "models/domain/history.h"

#include <QAbstractListModel>

namespace nightjar {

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
