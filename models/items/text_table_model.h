#pragma once

#include "models/items/marks.h"

#include <QAbstractTableModel>

#include <vector>

namespace nightjar {

struct TableCell {
    QString text{};
    Mark mark = Mark::None;
    QString toolTip{};
    std::optional<double> sortKey{}; ///< without one, the text is sorted
    bool stressed = false;
    std::optional<int> tint{}; ///< cells with one number share a background
};

struct TextTable {
    struct Column {
        QString title;
        Qt::Alignment alignment = Qt::AlignLeft;
        QString meaning{};
        int fewestCharacters = 0; ///< to which it narrows in a view that lacks room; 0 if it keeps its width
    };
    std::vector<Column> columns;
    std::vector<std::vector<TableCell>> rows{};
};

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

} // namespace nightjar
