#include "views/parity/diagnosis_views.h"

#include "models/core/wording.h"
#include "models/report/tables/text_table.h"
#include "views/theme/theme.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include <algorithm>
#include <cmath>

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

QString binText(const UlpBin& bin) {
    return bin.label() + " ULP: " + roundedText(bin.count, 1);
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

UlpHistogramView::UlpHistogramView(QWidget* parent) : QWidget(parent) {
    setObjectName("ULP histogram");
    setAccessibleName("ULP histogram");
    setMinimumSize(fontMetrics().averageCharWidth() * 45, fontMetrics().height() * 6);
}

void UlpHistogramView::setBins(std::vector<UlpBin> bins) {
    m_bins = std::move(bins);
    QStringList texts;
    for (const UlpBin& bin : m_bins)
        texts << binText(bin);
    setAccessibleDescription(texts.join("; "));
    update();
}

bool UlpHistogramView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || m_bins.empty())
        return QWidget::event(event);
    const auto& help = static_cast<const QHelpEvent&>(*event);
    const UlpBin& bin =
        m_bins.at(std::clamp<qsizetype>(help.x() * std::ssize(m_bins) / width(), 0, std::ssize(m_bins) - 1));
    QToolTip::showText(help.globalPos(),
                       plainToolTip(binText(bin) + "\nA ULP is the step from one value of the type to the next."),
                       this);
    return true;
}

void UlpHistogramView::paintEvent(QPaintEvent*) {
    if (m_bins.empty())
        return;
    QPainter painter(this);
    const int line = fontMetrics().height();
    painter.setPen(theme::ink(1));
    painter.drawText(rect(), Qt::AlignTop, "By how many ULP, the type's steps (counts on a log scale)");
    const QRectF area = QRectF(rect()).adjusted(0, 2 * line + 2, 0, -line - 2);
    const double slot = area.width() / static_cast<double>(m_bins.size());
    const double most = std::max(1.0, std::ranges::max(m_bins, {}, &UlpBin::count).count);
    // A label is left out where it would run into the one before it, or off the widget.
    const auto label = [&](const QString& text, double centre, double top, double& freeFrom, double freeTo) {
        const double half = fontMetrics().horizontalAdvance(text) / 2.0;
        const double from = std::max(0.0, centre - half);
        if (from < freeFrom || from + 2 * half > freeTo)
            return;
        painter.drawText(QRectF(from, top, 2 * half + 1, line), text);
        freeFrom = from + 2 * half + 6;
    };
    const bool allCountsFit = fontMetrics().horizontalAdvance(roundedText(most, 1)) < slot;
    double countsFreeFrom = 0;
    double binsFreeFrom = 0;
    // The last bin holds the worst, so it always has its label.
    const QString lastLabel = m_bins.back().label();
    const double lastWidth = fontMetrics().horizontalAdvance(lastLabel);
    const double lastFrom = std::min(width() - lastWidth, width() - (slot + lastWidth) / 2);
    painter.setPen(theme::muted());
    painter.drawText(QRectF(lastFrom, area.bottom() + 2, lastWidth + 1, line), lastLabel);
    for (int i = 0; const UlpBin& bin : m_bins) {
        const double centre = (i++ + 0.5) * slot;
        const double barWidth = std::min(0.8 * slot, 3.0 * line);
        const double barHeight = area.height() * std::log1p(bin.count) / std::log1p(most);
        painter.fillRect(QRectF(centre - barWidth / 2, area.bottom() - barHeight, barWidth, barHeight),
                         theme::accent());
        painter.setPen(theme::ink(1));
        if (bin.count == most || (bin.count > 0 && allCountsFit))
            label(roundedText(bin.count, 1), centre, area.bottom() - barHeight - line, countsFreeFrom, width());
        painter.setPen(theme::muted());
        label(bin.label(), centre, area.bottom() + 2, binsFreeFrom, lastFrom - 6);
    }
    painter.setPen(theme::ink(0.3));
    painter.drawLine(area.bottomLeft(), area.bottomRight());
}

} // namespace nightjar
