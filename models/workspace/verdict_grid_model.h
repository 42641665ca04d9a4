#pragma once

#include "models/workspace/cell_tree.h"
#include "models/workspace/workspace.h"

#include <QAbstractTableModel>

namespace nightjar {

/// Cells down, builds across. The first row is each build as a whole. Many cells are folded into groups, each of which
/// shows its worst verdict.
class VerdictGridModel : public QAbstractTableModel {
    Q_OBJECT

public:
    using QAbstractTableModel::QAbstractTableModel;

    /// Holds a bool: the cell did not fail there, but was part of a problem that is still active.
    static constexpr int hasFindingRole = Qt::UserRole + 1;

    /// Cells that tie stay in the order of the reports.
    enum class Order : std::uint8_t { AsReported, ByName, MostFailures, LatestFailure };

    /// With `failingOnly`, only cells that fail in one of the builds.
    void show(const Workspace& workspace, bool failingOnly, Order order);
    const BuildList& builds() const { return m_builds; }
    Selection selectionAt(const QModelIndex& index) const;
    QModelIndex indexOf(const Selection& selection) const;
    /// Opens or closes the row, if it is a group.
    void toggle(int row);
    /// Opens the groups that hide the cell.
    void reveal(const QString& cell);

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    void listRows();
    const Finding* findingAt(const QModelIndex& index) const;

    AnalysisPtr m_analysis;
    QMultiHash<QString, std::pair<Timestamp, const Finding*>> m_problems; ///< by cell, with where each begins
    BuildList m_builds;
    std::vector<CellNode> m_nodes; ///< the first stands for the whole build
    std::vector<const CellNode*> m_rows;
    QSet<QString> m_open; ///< the paths of groups
};

} // namespace nightjar
