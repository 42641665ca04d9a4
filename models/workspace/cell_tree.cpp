#include "models/workspace/cell_tree.h"

#include <QHash>
#include <QRegularExpression>

#include <algorithm>

namespace nightjar {
namespace {

const QRegularExpression partEnd("::|/| ");

/// With its separator; all of the name if it has no further part.
QString throughNextPart(const QString& cell, qsizetype from) {
    return cell.left(partEnd.match(cell, from).capturedEnd());
}

void addNodes(std::vector<CellNode>& nodes, const QStringList& cells, qsizetype shared, int depth) {
    constexpr int deepest = 8;
    QStringList order;
    QHash<QString, QStringList> members;
    for (const QString& cell : cells) {
        const QString path = depth < deepest ? throughNextPart(cell, shared) : cell;
        // A cell's whole name may be how those of others begin.
        const QString key = path == cell ? cell + QChar(0) : path;
        if (!members.contains(key))
            order << key;
        members[key] << cell;
    }
    for (QString path : order) {
        const QStringList own = members.value(path);
        if (own.size() == 1) {
            nodes.push_back({own.first().mid(own.first().size() > shared ? shared : 0), own.first(), depth, own});
            continue;
        }
        // A group with one group in it would only cost a click.
        for (QString longer = throughNextPart(own.first(), path.size());
             longer != own.first() &&
             std::ranges::all_of(own, [&](const QString& cell) { return cell.startsWith(longer); });
             longer = throughNextPart(own.first(), path.size()))
            path = longer;
        const bool holdsAll = depth == 0 && order.size() == 1;
        if (!holdsAll)
            nodes.push_back({path.mid(shared).chopped(path.endsWith("::") ? 2 : 1), path, depth, own});
        addNodes(nodes, own, path.size(), holdsAll ? 0 : depth + 1);
    }
}

} // namespace

std::vector<CellNode> cellTree(const QStringList& cells, const QStringList& labels) {
    constexpr qsizetype mostInAList = 40;
    std::vector<CellNode> nodes;
    if (cells.size() > mostInAList)
        addNodes(nodes, cells, 0, 0);
    for (qsizetype i = 0; cells.size() <= mostInAList && i < cells.size(); ++i)
        nodes.push_back({labels.at(i), cells[i], 0, {cells[i]}});
    return nodes;
}

} // namespace nightjar
