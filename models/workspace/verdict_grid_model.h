#pragma once

#include "models/workspace/workspace.h"

#include <QAbstractTableModel>

namespace nightjar {

/// Cells down, builds across. The first row is each build as a whole.
class VerdictGridModel : public QAbstractTableModel {
    Q_OBJECT

public:
    using QAbstractTableModel::QAbstractTableModel;

    /// Cells that tie stay in the order of the reports.
    enum class Order : std::uint8_t { AsReported, ByName, MostFailures, LatestFailure };

    /// With `failingOnly`, only cells that fail in one of the builds.
    void show(const Workspace& workspace, bool failingOnly, Order order);
    const BuildList& builds() const { return m_builds; }
    Selection selectionAt(const QModelIndex& index) const;
    QModelIndex indexOf(const Selection& selection) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    HistoryPtr m_history;
    BuildList m_builds;
    QStringList m_cells; ///< by row, so the first is empty
    QStringList m_labels;
};

} // namespace nightjar
