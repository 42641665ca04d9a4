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
    m_history = workspace.snapshot()->history;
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
    m_cells = {QString()};
    m_labels = {"Whole build"};
    for (const GridRow& row : rows) {
        m_cells << row.cell;
        m_labels << workspace.shortName(row.cell);
    }
    endResetModel();
}

Selection VerdictGridModel::selectionAt(const QModelIndex& index) const {
    return {m_builds.at(index.column())->id, m_cells.at(index.row())};
}

QModelIndex VerdictGridModel::indexOf(const Selection& selection) const {
    const auto build = std::ranges::find(m_builds, selection.buildId, &Build::id);
    return index(static_cast<int>(m_cells.indexOf(selection.cell)), static_cast<int>(build - m_builds.begin()));
}

int VerdictGridModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_cells.size());
}

int VerdictGridModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_builds.size());
}

QVariant VerdictGridModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid() || (role != markRole && role != Qt::DisplayRole && role != Qt::ToolTipRole))
        return {};
    const Build& build = *m_builds.at(index.column());
    const Square square = squareOf(build, m_cells.at(index.row()));
    if (role == markRole)
        return QVariant::fromValue(square.mark);
    if (role == Qt::DisplayRole)
        return square.word;
    return plainToolTip(
        (QStringList{m_labels.at(index.row()) + ": " + square.word, build.label()} + square.notes).join('\n'));
}

QVariant VerdictGridModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (section < 0 || section >= (orientation == Qt::Vertical ? rowCount() : columnCount()))
        return {};
    if (orientation == Qt::Vertical)
        return role == Qt::DisplayRole ? m_labels.at(section) : QVariant();
    const Build& build = *m_builds.at(section);
    if (role == Qt::ToolTipRole)
        return plainToolTip(
            QStringList{minuteText(build.generatedAt), stackText(build.properties)}.join('\n').trimmed());
    return role == Qt::DisplayRole ? dateText(build.generatedAt) : QVariant();
}

} // namespace nightjar
