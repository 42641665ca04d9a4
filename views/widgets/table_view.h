#pragma once

#include "models/workspace/item_models.h"

#include <QSortFilterProxyModel>
#include <QTableView>

namespace nightjar {

/// A TextTable that sorts by value, draws marks, and copies as tab-separated text.
class TableView : public QTableView {
    Q_OBJECT

public:
    explicit TableView(const QString& name, QWidget* parent = nullptr);

    void setTable(TextTable table);
    /// Rows are counted as in the TextTable, however the view is sorted. -1 is none.
    int currentRow() const;
    void setCurrentRow(int row);

signals:
    void currentRowChanged(int row);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    /// Narrows the columns that allow it, until all fit the view.
    void fitColumns();

    std::vector<int> m_contentWidths;
    TextTableModel m_model;
    QSortFilterProxyModel m_sorted;
};

} // namespace nightjar
