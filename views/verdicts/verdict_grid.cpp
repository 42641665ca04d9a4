#include "views/verdicts/verdict_grid.h"

#include "models/analysis/series.h"
#include "models/analysis/versions.h"
#include "views/theme/mark_painter.h"
#include "views/theme/theme.h"
#include "views/widgets/controls.h"

#include <QFocusEvent>
#include <QHeaderView>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>

namespace nightjar {
namespace {

class SquareDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const auto mark = index.data(markRole).value<Mark>();
        const QRectF square = QRectF(option.rect).adjusted(1, 1, -1, -1);
        const bool selected = option.state.testFlag(QStyle::State_Selected);
        painter->save();
        painter->fillRect(option.rect, theme::ink(0));
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(selected ? QPen(theme::ink(1), 2) : Qt::NoPen);
        painter->setBrush(theme::withAlpha(markColour(mark), mark == Mark::None ? 0 : mark == Mark::Fail ? 0.3 : 0.1));
        painter->drawRoundedRect(square, 3, 3);
        paintMark(*painter, square.center(), square.height() * (mark == Mark::Fail ? 0.72 : 0.56), mark);
        if (index.data(VerdictGridModel::hasFindingRole).toBool()) {
            const double side = square.height() * 0.4;
            painter->setPen(Qt::NoPen);
            painter->setBrush(markColour(Mark::Worse));
            painter->drawPolygon(QPolygonF{square.bottomRight(), square.bottomRight() - QPointF(side, 0),
                                           square.bottomRight() - QPointF(0, side)});
        }
        if (index.row() == 0)
            painter->fillRect(QRectF(option.rect.bottomLeft(), QSizeF(option.rect.width(), 1)), theme::ink(0.3));
        painter->restore();
    }
};

/// Plain names, where the style would draw a column of buttons.
class CellHeader : public QHeaderView {
public:
    explicit CellHeader(QWidget* parent) : QHeaderView(Qt::Vertical, parent) {}

protected:
    void paintSection(QPainter* painter, const QRect& rect, int section) const override {
        const QRect box = rect.adjusted(4, 0, 0, 0);
        const QString name = model()->headerData(section, Qt::Vertical).toString();
        painter->setPen(theme::ink(1));
        painter->drawText(box, Qt::AlignVCenter, fontMetrics().elidedText(name, Qt::ElideMiddle, box.width()));
    }
};

/// Columns are too narrow for a date, so labels span them: the stack, the month, then the day.
class BuildHeader : public QHeaderView {
public:
    BuildHeader(const VerdictGridModel& grid, QWidget* parent) : QHeaderView(Qt::Horizontal, parent), m_grid(grid) {
        setFont(theme::scaledFont(0.85));
        setSectionResizeMode(Fixed);
        setMinimumSectionSize(1);
    }

    QSize sizeHint() const override { return {0, 3 * lineHeight()}; }

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(viewport());
        painter.fillRect(rect(), theme::ink(0));
        const BuildList& builds = m_grid.builds();
        int spanNumber = 0;
        for (const StackSpan& span : stackSpans(builds)) {
            painter.fillRect(across(span.first, span.last, 0), theme::ink(spanNumber++ % 2 == 0 ? 0.13 : 0.06));
            drawFirstThatFits(painter, across(span.first, span.last, 0), span.labels().first(3));
        }
        const std::vector<bool> gaps = followsGap(builds);
        const auto month = [&](int column, const char* format) {
            return QLocale::c().toString(utcDate(builds[column]->generatedAt), QString::fromLatin1(format));
        };
        const int lastVisible = std::min(count() - 1, (offset() + width()) / defaultSectionSize());
        for (int column = offset() / defaultSectionSize(), monthStart = column; column <= lastVisible; ++column) {
            if (column == lastVisible || month(column + 1, "yyyyMM") != month(column, "yyyyMM")) {
                drawFirstThatFits(painter, across(monthStart, column, 1),
                                  {month(column, "MMM yyyy"), month(column, "MMM")});
                monthStart = column + 1;
            }
            const QRect day = across(column, column, 2);
            painter.setPen(theme::muted());
            painter.drawText(day, Qt::AlignCenter, month(column, "d"));
            if (gaps[column]) {
                painter.setPen(QPen(theme::muted(), 1, Qt::DotLine));
                painter.drawLine(day.left(), lineHeight(), day.left(), day.bottom());
            }
        }
    }

private:
    int lineHeight() const { return fontMetrics().height() + 3; }

    QRect across(int firstColumn, int lastColumn, int line) const {
        const int left = sectionViewportPosition(firstColumn);
        const int right = sectionViewportPosition(lastColumn) + sectionSize(lastColumn);
        return QRect(left, line * lineHeight(), right - left, lineHeight()) & rect();
    }

    void drawFirstThatFits(QPainter& painter, const QRect& box, const QStringList& labels) const {
        painter.setPen(theme::ink(0.85));
        for (const QString& label : labels) {
            const int spare = box.width() - fontMetrics().horizontalAdvance(label);
            if (spare >= 0) {
                painter.drawText(box.adjusted(std::min(4, spare / 2), 0, 0, 0), Qt::AlignVCenter, label);
                return;
            }
        }
    }

    const VerdictGridModel& m_grid;
};

} // namespace

VerdictGrid::VerdictGrid(VerdictGridModel& model, QWidget* parent) : QTableView(parent) {
    const int side = fontMetrics().height() + 6;
    setObjectName("Verdict grid");
    setAccessibleName("Verdicts of cells by build");
    setHorizontalHeader(new BuildHeader(model, this));
    setVerticalHeader(new CellHeader(this));
    setModel(&model);
    setItemDelegate(new SquareDelegate(this));
    setSelectionMode(SingleSelection);
    addCopyAction(*this);
    setShowGrid(false);
    setTabKeyNavigation(false);
    setCornerButtonEnabled(false);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->setMinimumSectionSize(1);
    verticalHeader()->setDefaultSectionSize(side);
    verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    verticalHeader()->setSectionsClickable(true);
    verticalHeader()->setHighlightSections(false);
    verticalHeader()->setMaximumWidth(fontMetrics().averageCharWidth() * 48);

    // A click on a name folds its group, and does not select the row.
    disconnect(verticalHeader(), &QHeaderView::sectionPressed, this, nullptr);
    disconnect(verticalHeader(), &QHeaderView::sectionEntered, this, nullptr);
    const auto toggle = [this, &model](int row) {
        const int column = currentIndex().isValid() ? currentIndex().column() : model.columnCount() - 1;
        const QPoint scrolled(horizontalScrollBar()->value(), verticalScrollBar()->value());
        model.toggle(row);
        selectionModel()->setCurrentIndex(model.index(row, column), QItemSelectionModel::NoUpdate);
        horizontalScrollBar()->setValue(scrolled.x());
        verticalScrollBar()->setValue(scrolled.y());
    };
    connect(verticalHeader(), &QHeaderView::sectionClicked, this, toggle);
    connect(this, &QAbstractItemView::activated, this, [toggle](const QModelIndex& index) { toggle(index.row()); });

    // The newest builds stay in view when the grid gets narrower, or is laid out at last.
    connect(horizontalScrollBar(), &QScrollBar::rangeChanged, this, [this, lastEnd = 0](int, int end) mutable {
        if (horizontalScrollBar()->value() >= std::exchange(lastEnd, end))
            horizontalScrollBar()->setValue(end);
    });
}

void VerdictGrid::focusInEvent(QFocusEvent* event) {
    // Qt would start the keyboard at the oldest build.
    if (!currentIndex().isValid() && event->reason() != Qt::MouseFocusReason)
        selectionModel()->setCurrentIndex(model()->index(0, model()->columnCount() - 1), QItemSelectionModel::NoUpdate);
    QTableView::focusInEvent(event);
}

void VerdictGrid::scrollContentsBy(int dx, int dy) {
    QTableView::scrollContentsBy(dx, dy);
    // Its labels cling to the left edge, so its pixels cannot just be moved.
    horizontalHeader()->viewport()->update();
}

void VerdictGrid::updateGeometries() {
    // With few builds the columns widen, so that the header has room for their stacks.
    const int side = verticalHeader()->defaultSectionSize();
    const int room = width() - verticalHeader()->sizeHint().width() - 2 * side;
    const int wanted = std::clamp(room / std::max(1, horizontalHeader()->count()), side + 2, 4 * side);
    if (horizontalHeader()->defaultSectionSize() != wanted)
        horizontalHeader()->setDefaultSectionSize(wanted);
    QTableView::updateGeometries();
}

} // namespace nightjar
