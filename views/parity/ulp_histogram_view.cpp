#include "views/parity/ulp_histogram_view.h"

#include "models/domain/wording.h"
#include "models/items/marks.h"
#include "views/theme/theme.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

QString binText(const UlpBin& bin) {
    return bin.label() + " ULP: " + roundedText(bin.count, 1);
}

} // namespace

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
