#include "views/widgets/table_view.h"

#include "views/theme/mark_painter.h"
#include "views/theme/theme.h"
#include "views/widgets/controls.h"

#include <QHeaderView>
#include <QResizeEvent>
#include <QStyledItemDelegate>

#include <algorithm>

namespace nightjar {
namespace {

/// Keeps a number, or its heading, from running into the text of the next column.
void padIfRightAligned(QString& text, Qt::Alignment alignment) {
    if (alignment.testFlag(Qt::AlignRight) && !text.isEmpty())
        text += QChar::Nbsp;
}

class PaddedHeader : public QHeaderView {
public:
    explicit PaddedHeader(QWidget* parent) : QHeaderView(Qt::Horizontal, parent) { setSectionsClickable(true); }

protected:
    void initStyleOptionForIndex(QStyleOptionHeader* option, int section) const override {
        QHeaderView::initStyleOptionForIndex(option, section);
        padIfRightAligned(option->text, option->textAlignment);
    }
};

class MarkedCellDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        constexpr int breathingRoom = 4;
        return QStyledItemDelegate::sizeHint(option, index) + QSize(breathingRoom, 0);
    }

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        padIfRightAligned(option->text, option->displayAlignment);
        option->icon = markIcon(index.data(markRole).value<Mark>());
        option->features.setFlag(QStyleOptionViewItem::HasDecoration, !option->icon.isNull());
        if (index.data(TextTableModel::stressRole).toBool()) {
            option->font.setBold(true);
            option->backgroundBrush = theme::withAlpha(theme::alarm(), 0.14);
        }
        if (const QVariant tint = index.data(TextTableModel::tintRole); tint.isValid())
            option->backgroundBrush = theme::withAlpha(theme::seriesColour(tint.toInt()), 0.3);
    }
};

} // namespace

TableView::TableView(const QString& name, QWidget* parent) : QTableView(parent) {
    constexpr int widestColumn = 420;
    constexpr int rowsMeasured = 120;
    setObjectName(name);
    setAccessibleName(name);
    m_sorted.setSourceModel(&m_model);
    m_sorted.setSortRole(TextTableModel::sortRole);
    setHorizontalHeader(new PaddedHeader(this));
    setModel(&m_sorted);
    setItemDelegate(new MarkedCellDelegate(this));
    setSelectionBehavior(SelectRows);
    setAlternatingRowColors(true);
    setShowGrid(false);
    setWordWrap(false);
    setTabKeyNavigation(false);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(1);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);
    horizontalHeader()->setStretchLastSection(true);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setResizeContentsPrecision(rowsMeasured);
    horizontalHeader()->setMaximumSectionSize(widestColumn);
    horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    horizontalHeader()->setSortIndicatorClearable(true);
    setSortingEnabled(true);
    addCopyAction(*this);
    connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this] { emit currentRowChanged(currentRow()); });
}

void TableView::setTable(TextTable table) {
    m_model.setTable(std::move(table));
    // While it stretches, the last column would keep Qt's default width as its least.
    horizontalHeader()->setStretchLastSection(false);
    resizeColumnsToContents();
    m_contentWidths.clear();
    for (int column = 0; column < m_model.columnCount(); ++column)
        m_contentWidths.push_back(columnWidth(column));
    horizontalHeader()->setStretchLastSection(true);
    fitColumns();
}

void TableView::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    if (event->size().width() != event->oldSize().width())
        fitColumns();
}

void TableView::fitColumns() {
    const auto spareIn = [this](int column) {
        const int fewest = m_model.table().columns[column].fewestCharacters;
        return fewest == 0 ? 0 : std::max(0, m_contentWidths[column] - fewest * fontMetrics().averageCharWidth());
    };
    int excess = -viewport()->width();
    int spare = 0;
    for (int column = 0; column < std::ssize(m_contentWidths); ++column) {
        excess += m_contentWidths[column];
        spare += spareIn(column);
    }
    const double share = std::clamp(static_cast<double>(excess) / std::max(spare, 1), 0.0, 1.0);
    for (int column = 0; column < std::ssize(m_contentWidths); ++column) {
        if (spareIn(column) > 0)
            setColumnWidth(column, m_contentWidths[column] - qCeil(share * spareIn(column)));
    }
}

int TableView::currentRow() const {
    return m_sorted.mapToSource(currentIndex()).row();
}

void TableView::setCurrentRow(int row) {
    if (row != currentRow())
        setCurrentIndex(m_sorted.mapFromSource(m_model.index(row, 0)));
}

} // namespace nightjar
