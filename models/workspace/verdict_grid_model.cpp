#include "models/workspace/verdict_grid_model.h"

#include "models/analysis/catalog.h"
#include "models/core/parallel.h"
#include "models/report/tables/text_table.h"

#include <algorithm>

namespace nightjar {
namespace {

struct Square {
    Mark mark = Mark::None;
    QString word;
    QStringList notes;
};

Square squareOf(const Build& build, const QString& cell) {
    if (cell.isEmpty())
        return {markOf(build.status()), nameOf(build.status()),
                QStringList{build.cellCounts().text()} + build.outageReasons()};
    if (const Result* result = build.find(cell))
        return {markOf(result->verdict), nameOf(result->verdict), result->explanations()};
    return {Mark::None, "not in this build", {}};
}

Square squareOf(const Build& build, const CellNode& node) {
    if (!node.isGroup())
        return squareOf(build, node.path);
    VerdictCounts counts;
    for (const QString& cell : node.cells) {
        if (const Result* result = build.find(cell))
            counts.add(result->verdict);
    }
    for (const Verdict verdict : {Verdict::Fail, Verdict::Pass, Verdict::Record, Verdict::Skip}) {
        if (counts[verdict] > 0)
            return {markOf(verdict), counts.text(), {}};
    }
    return {Mark::None, "not in this build", {}};
}

struct GridRow {
    QString cell;
    int failures = 0;
    int lastFailingColumn = -1;
};

void countFailures(GridRow& row, const BuildList& builds) {
    RowFinder results(row.cell);
    for (int column = 0; column < std::ssize(builds); ++column) {
        if (const Result* result = results.in(*builds[column]); result != nullptr && result->verdict == Verdict::Fail) {
            ++row.failures;
            row.lastFailingColumn = column;
        }
    }
}

} // namespace

void VerdictGridModel::show(const Workspace& workspace, bool failingOnly, Order order) {
    beginResetModel();
    m_analysis = workspace.snapshot();
    m_problems.clear();
    for (const Finding& finding : m_analysis->findings) {
        for (const FindingItem& item : finding.items) {
            if (finding.lane == workspace.filter().lane && finding.isProblem() && item.episode.isActive() &&
                !item.metric.isEmpty())
                m_problems.insert(item.cell, {item.episode.firstSeen->place, &finding});
        }
    }
    m_builds = workspace.builds();
    std::vector<GridRow> rows;
    for (const QString& cell : workspace.cells())
        rows.push_back({cell});
    if (failingOnly || order == Order::MostFailures || order == Order::LatestFailure)
        forEachInParallel(rows.size(), [&](std::size_t i) { countFailures(rows[i], m_builds); });
    if (failingOnly)
        std::erase_if(rows, [](const GridRow& row) { return row.failures == 0; });
    std::ranges::stable_sort(rows, [order](const GridRow& a, const GridRow& b) {
        switch (order) {
        case Order::ByName: return a.cell.compare(b.cell, Qt::CaseInsensitive) < 0;
        case Order::MostFailures: return a.failures > b.failures;
        case Order::LatestFailure: return a.lastFailingColumn > b.lastFailingColumn;
        case Order::AsReported: break;
        }
        return false;
    });
    QStringList cells;
    QStringList labels;
    for (const GridRow& row : rows) {
        cells << row.cell;
        labels << workspace.shortName(row.cell);
    }
    m_nodes = cellTree(cells, labels);
    m_nodes.insert(m_nodes.begin(), {"Whole build", {}, 0, {}});
    listRows();
    endResetModel();
}

void VerdictGridModel::listRows() {
    m_rows.clear();
    const CellNode* closed = nullptr;
    for (const CellNode& node : m_nodes) {
        if (closed != nullptr && node.depth > closed->depth)
            continue;
        m_rows.push_back(&node);
        closed = node.isGroup() && !m_open.contains(node.path) ? &node : nullptr;
    }
}

void VerdictGridModel::toggle(int row) {
    if (row < 0 || !m_rows.at(row)->isGroup())
        return;
    beginResetModel();
    if (!m_open.remove(m_rows[row]->path))
        m_open.insert(m_rows[row]->path);
    listRows();
    endResetModel();
}

void VerdictGridModel::reveal(const QString& cell) {
    for (int row = 0; row < rowCount(); ++row) {
        if (!m_open.contains(m_rows[row]->path) && m_rows[row]->cells.contains(cell))
            toggle(row);
    }
}

Selection VerdictGridModel::selectionAt(const QModelIndex& index) const {
    const CellNode& node = *m_rows.at(index.row());
    return {m_builds.at(index.column())->id, node.isGroup() ? QString() : node.path};
}

QModelIndex VerdictGridModel::indexOf(const Selection& selection) const {
    const auto build = std::ranges::find(m_builds, selection.buildId, &Build::id);
    const auto row = std::ranges::find_if(
        m_rows, [&](const CellNode* node) { return !node->isGroup() && node->path == selection.cell; });
    return index(static_cast<int>(row - m_rows.begin()), static_cast<int>(build - m_builds.begin()));
}

int VerdictGridModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
}

int VerdictGridModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_builds.size());
}

const Finding* VerdictGridModel::findingAt(const QModelIndex& index) const {
    const Build& build = *m_builds.at(index.column());
    const CellNode& node = *m_rows.at(index.row());
    for (const QString& cell : node.isGroup() ? node.cells : QStringList{node.path}) {
        for (auto [problem, end] = m_problems.equal_range(cell); problem != end; ++problem) {
            const Result* row = problem->first <= build.place ? build.find(cell) : nullptr;
            if (row != nullptr && row->ran() && row->verdict != Verdict::Fail)
                return problem->second;
        }
    }
    return nullptr;
}

QVariant VerdictGridModel::data(const QModelIndex& index, int role) const {
    if (index.isValid() && role == hasFindingRole)
        return findingAt(index) != nullptr;
    if (!index.isValid() || (role != markRole && role != Qt::DisplayRole && role != Qt::ToolTipRole))
        return {};
    const Build& build = *m_builds.at(index.column());
    Square square = squareOf(build, *m_rows.at(index.row()));
    if (role == markRole)
        return QVariant::fromValue(square.mark);
    if (role == Qt::DisplayRole)
        return square.word;
    if (const Finding* finding = findingAt(index))
        square.notes << "Part of the " + kindText(finding->kind) + " of " + dateText(finding->since());
    return plainToolTip(
        (QStringList{m_rows[index.row()]->label + ": " + square.word, build.label()} + square.notes).join('\n'));
}

QVariant VerdictGridModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (section < 0 || section >= (orientation == Qt::Vertical ? rowCount() : columnCount()))
        return {};
    if (orientation == Qt::Vertical) {
        const CellNode& node = *m_rows[section];
        const QString indent(qsizetype{4} * node.depth, ' ');
        if (role != Qt::DisplayRole)
            return role == Qt::ToolTipRole && section > 0 ? plainToolTip(node.path) : QVariant();
        if (!node.isGroup())
            return QString(indent + node.label);
        return QString(indent + (m_open.contains(node.path) ? "▾ " : "▸ ") + node.label + " (" +
                       QString::number(node.cells.size()) + ')');
    }
    const Build& build = *m_builds.at(section);
    if (role == Qt::ToolTipRole)
        return plainToolTip(
            QStringList{minuteText(build.generatedAt), stackText(build.properties)}.join('\n').trimmed());
    return role == Qt::DisplayRole ? dateText(build.generatedAt) : QVariant();
}

} // namespace nightjar
