#include "views/parity/mismatch_map_view.h"

#include "models/domain/wording.h"
#include "models/items/marks.h"
#include "views/theme/theme.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include <algorithm>

namespace nightjar {
namespace {

QRectF atLeastOnePixel(const QRectF& box) {
    return {box.topLeft(), box.size().expandedTo({1, 1})};
}

QString indexSpanText(const QString& noun, int cell, int cellSize, double size) {
    const double first = static_cast<double>(cell) * cellSize;
    const double last = std::min(first + cellSize, size) - 1;
    return last <= first ? noun + ' ' + exactText(first) : noun + "s " + exactText(first) + "–" + exactText(last);
}

} // namespace

MismatchMapView::MismatchMapView(QWidget* parent) : QWidget(parent) {
    setObjectName("Mismatch map");
    setAccessibleName("Mismatch map");
    setMinimumSize(fontMetrics().averageCharWidth() * 45, fontMetrics().height() * 7);
}

void MismatchMapView::setDiagnosis(const Diagnosis& diagnosis) {
    m_map = diagnosis.map;
    m_shape = diagnosis.shape;
    m_isDefect = diagnosis.verdict == DiagnosisVerdict::Defect;
    setAccessibleDescription(diagnosis.pattern);
    update();
}

QRectF MismatchMapView::gridArea() const {
    const int line = fontMetrics().height();
    return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance(exactText(m_shape[0])) + 6, line + 4, -2, -line - 2);
}

QString MismatchMapView::cellText(int row, int column) const {
    return capitalised(indexSpanText("row", row, m_map.cellRows, m_shape[0])) + ", " +
           indexSpanText("column", column, m_map.cellColumns, m_shape[1]) + ": " +
           roundedText(m_map.counts.at(static_cast<std::size_t>(row) * m_map.columns + column), 1) + " differing";
}

bool MismatchMapView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto& help = static_cast<const QHelpEvent&>(*event);
    const QRectF area = gridArea();
    if (!m_map.counts.empty() && area.contains(help.pos())) {
        const int row =
            std::min(m_map.rows - 1, static_cast<int>((help.y() - area.top()) / area.height() * m_map.rows));
        const int column =
            std::min(m_map.columns - 1, static_cast<int>((help.x() - area.left()) / area.width() * m_map.columns));
        QToolTip::showText(help.globalPos(), plainToolTip(cellText(row, column)), this);
    }
    return true;
}

void MismatchMapView::paintEvent(QPaintEvent*) {
    if (m_map.counts.empty())
        return;
    QPainter painter(this);
    const QRectF area = gridArea();
    const double most = std::ranges::max(m_map.counts);
    const QSizeF cell(area.width() / m_map.columns, area.height() / m_map.rows);
    // On whole pixels, or a seam between two cells would look like a column that agrees.
    const auto corner = [&](int row, int column) {
        return QPointF((area.topLeft() + QPointF(column * cell.width(), row * cell.height())).toPoint());
    };
    painter.fillRect(area, theme::ink(0));
    for (int row = 0, i = 0; row < m_map.rows; ++row) {
        for (int column = 0; column < m_map.columns; ++column) {
            // Even one element in a large cell must be plain to see.
            constexpr double faintest = 0.35;
            if (const double count = m_map.counts.at(i++); count > 0)
                painter.fillRect(atLeastOnePixel(QRectF(corner(row, column), corner(row + 1, column + 1))),
                                 theme::withAlpha(m_isDefect ? theme::alarm() : theme::accent(),
                                                  faintest + (1 - faintest) * count / most));
        }
    }
    painter.setPen(theme::ink(0.3));
    painter.drawRect(area);

    painter.setPen(theme::ink(1));
    const bool isCoarse = m_map.cellRows > 1 || m_map.cellColumns > 1;
    painter.drawText(rect(), Qt::AlignTop,
                     "Where they differ" + (isCoarse ? QString(" (up to %1 in a cell of %2 × %3)")
                                                           .arg(roundedText(most, 1))
                                                           .arg(m_map.cellRows)
                                                           .arg(m_map.cellColumns)
                                                     : QString()));
    painter.setPen(theme::muted());
    const QRectF left(0, area.top(), area.left() - 4, area.height());
    painter.drawText(left, Qt::AlignRight | Qt::AlignTop, "0");
    painter.drawText(left, Qt::AlignRight | Qt::AlignBottom, exactText(m_shape[0] - 1));
    const QRectF below(area.left(), area.bottom() + 2, area.width(), fontMetrics().height());
    painter.drawText(below, Qt::AlignLeft, "0");
    painter.drawText(below, Qt::AlignHCenter, "rows down, columns across");
    painter.drawText(below, Qt::AlignRight, exactText(m_shape[1] - 1));
}

} // namespace nightjar
