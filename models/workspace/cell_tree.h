#pragma once

#include <QStringList>

#include <vector>

namespace nightjar {

/// A cell, or a group of the cells whose names begin alike.
struct CellNode {
    QString label; ///< what its name adds to its parent's
    QString path;  ///< a cell's name, or how the names in a group begin
    int depth = 0;
    QStringList cells; ///< all that lie under it, or itself alone

    bool isGroup() const { return cells.size() > 1; }
};

/// Each group before its members, in the order of `cells`. Names divide at "::", "/" and spaces. Cells that are few
/// enough to take in at a glance stay a flat list, with their `labels`.
std::vector<CellNode> cellTree(const QStringList& cells, const QStringList& labels);

} // namespace nightjar
