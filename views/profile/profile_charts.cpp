#include "views/profile/profile_charts.h"

#include "models/readers/traces/kernel_names.h"
#include "models/report/profile_report.h"
#include "models/report/tables/text_table.h"
#include "views/theme/theme.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>
#include <ranges>

namespace nightjar {

QColor colourOfPart(StepPart part) {
    return part < StepPart::Idle ? theme::seriesColour(static_cast<int>(part))
                                 : theme::ink(part == StepPart::Idle ? 0.4 : 0.2);
}

Waterfall::Waterfall() {
    setObjectName("Waterfall");
    setAccessibleName("Waterfall from the old step time to the new");
}

void Waterfall::setDiff(const ProfileDiff& diff) {
    constexpr std::size_t mostCauses = 5;
    double ms = diff.before.stepMs();
    m_bars = {{"Before", millisecondsText(ms), 0, ms, false, diff.before.label}};
    for (const ProfileCause& cause : diff.causes | std::views::take(mostCauses)) {
        m_bars.push_back({cause.kind == CauseKind::Idle ? stepPartText(StepPart::Idle, diff.after.trace->isOfCpu)
                                                        : causeTitle(cause) + " (" + nameOf(cause.kind) + ')',
                          millisecondsChangeText(cause.changeMs), ms, ms + cause.changeMs, true,
                          causeTitle(cause) + ": " + causeText(cause, diff.after.trace->isOfCpu)});
        ms += cause.changeMs;
    }
    const double after = diff.after.stepMs();
    m_bars.push_back(
        {diff.causes.empty() ? "No cause named" : "All else", millisecondsChangeText(after - ms), ms, after});
    m_bars.push_back({"After", millisecondsText(after), 0, after, false, diff.after.label});
    QStringList spoken;
    for (const Bar& bar : m_bars)
        spoken << bar.title + ' ' + bar.figure;
    setAccessibleDescription(spoken.join(", "));
    setFixedHeight(rowHeight() * static_cast<int>(m_bars.size()));
    update();
}

void Waterfall::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    const QFontMetrics font = fontMetrics();
    int titleWidth = 0;
    double mostMs = 1e-9;
    for (const Bar& bar : m_bars) {
        titleWidth = std::clamp(font.horizontalAdvance(bar.title) + 4, titleWidth, std::max(titleWidth, width() / 3));
        mostMs = std::max({mostMs, bar.fromMs, bar.toMs});
    }
    const int figureWidth = font.horizontalAdvance("+0.000000 ms");
    const int left = titleWidth + figureWidth + 12;
    const auto xOf = [&](double ms) { return left + std::max(0.0, ms) / mostMs * (width() - left - 2); };
    for (int top = 0; const Bar& bar : m_bars) {
        painter.setPen(palette().color(QPalette::WindowText));
        painter.drawText(QRect(0, top, titleWidth, rowHeight()), Qt::AlignVCenter,
                         font.elidedText(bar.title, Qt::ElideMiddle, titleWidth));
        painter.drawText(QRect(titleWidth, top, figureWidth, rowHeight()), Qt::AlignVCenter | Qt::AlignRight,
                         bar.figure);
        const double start = xOf(std::min(bar.fromMs, bar.toMs));
        painter.fillRect(
            QRectF(start, top + 3, std::max(1.0, xOf(std::max(bar.fromMs, bar.toMs)) - start), rowHeight() - 6),
            !bar.isCause            ? theme::ink(0.35)
            : bar.toMs > bar.fromMs ? theme::alarm()
                                    : theme::accent());
        top += rowHeight();
        if (&bar != &m_bars.back())
            painter.fillRect(QRectF(xOf(bar.toMs) - 0.5, top - 3, 1, 6), theme::muted());
    }
}

bool Waterfall::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto& help = static_cast<const QHelpEvent&>(*event);
    const int row = help.y() / rowHeight();
    QToolTip::showText(help.globalPos(),
                       row >= 0 && row < std::ssize(m_bars) ? plainToolTip(m_bars[row].toolTip) : QString(), this);
    return true;
}

StepTimelines::StepTimelines() {
    setObjectName("Timelines");
    setAccessibleName("A typical step of each side");
}

void StepTimelines::setSides(const std::vector<std::pair<QString, std::shared_ptr<const Trace>>>& sides) {
    m_sides.clear();
    m_rows = 0;
    m_wholeMs = 1e-6;
    for (const auto& [title, trace] : sides) {
        m_sides.push_back({title, trace, m_rows + 1});
        m_rows += 1 + static_cast<int>(trace->timeline.lanes.size());
        m_wholeMs = std::max(m_wholeMs, trace->timeline.lengthMs);
    }
    setFixedHeight(std::min(m_rows + 1, 11) * (fontMetrics().height() + 3));
    stress(nullptr);
    showRange(0, m_wholeMs);
}

void StepTimelines::stress(const ProfileNode* node) {
    m_stressedKernels.clear();
    m_stressedOperators.clear();
    const std::function<void(const ProfileNode&)> add = [&](const ProfileNode& one) {
        (one.children.empty() ? m_stressedKernels : m_stressedOperators) << one.fullName;
        std::ranges::for_each(one.children, add);
    };
    if (node != nullptr && node->part < StepPart::Idle)
        add(*node);
    update();
}

QRectF StepTimelines::plotArea() const {
    return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("Stream of copies"), 0, -2,
                                   -fontMetrics().height() - 3);
}

double StepTimelines::rowHeight() const {
    return plotArea().height() / std::max(1, m_rows);
}

QRectF StepTimelines::placeOf(const Side& side, const TimelineBar& bar) const {
    const QRectF area = plotArea();
    const double scale = area.width() / m_lengthMs;
    return {area.left() + (bar.startMs - m_startMs) * scale, (side.firstRow + bar.lane) * rowHeight() + 1,
            bar.lengthMs * scale, rowHeight() - 2};
}

void StepTimelines::paintAxis(QPainter& painter) const {
    const QRectF area = plotArea();
    const double rough = m_lengthMs / std::max(2.0, area.width() / 110);
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double tickMs = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
    painter.setPen(theme::muted());
    for (auto tick = std::llround(std::ceil(m_startMs / tickMs));
         static_cast<double>(tick) * tickMs <= m_startMs + m_lengthMs; ++tick) {
        const double ms = static_cast<double>(tick) * tickMs;
        const double x = area.left() + (ms - m_startMs) / m_lengthMs * area.width();
        painter.fillRect(QRectF(x, area.bottom(), 1, 6), theme::muted());
        if (const QString label = QString::number(ms, 'g', 8) + " ms";
            x + 3 + fontMetrics().horizontalAdvance(label) < width())
            painter.drawText(QPointF(x + 3, height() - fontMetrics().descent() - 1), label);
    }
}

void StepTimelines::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    const QRectF area = plotArea();
    paintAxis(painter);
    painter.setFont(theme::scaledFont(std::min(0.9, rowHeight() / fontMetrics().height())));
    painter.setRenderHint(QPainter::Antialiasing);
    for (const Side& side : m_sides) {
        const Timeline& timeline = side.trace->timeline;
        painter.setPen(palette().color(QPalette::WindowText));
        painter.drawText(QRectF(0, (side.firstRow - 1) * rowHeight(), width(), rowHeight()), Qt::AlignVCenter,
                         side.title + ": a step of " + millisecondsText(timeline.lengthMs));
        painter.setPen(theme::muted());
        for (int lane = 0; lane < timeline.lanes.size(); ++lane) {
            const QRectF whole = placeOf(side, {lane, 0, timeline.lengthMs});
            painter.drawText(QRectF(0, whole.top(), area.left() - 6, whole.height()), Qt::AlignVCenter | Qt::AlignRight,
                             timeline.lanes[lane]);
            painter.fillRect(whole & area, theme::ink(0));
        }
        painter.setPen(theme::ink(0));
        for (const TimelineBar& bar : timeline.bars) {
            QRectF place = placeOf(side, bar) & area;
            const bool isDimmed =
                !m_stressedKernels.isEmpty() &&
                !(m_stressedKernels.contains(bar.name) && (m_stressedOperators.isEmpty() || bar.op.isEmpty() ||
                                                           m_stressedOperators.contains(stableOperatorName(bar.op))));
            constexpr double roomForAGap = 4;
            constexpr double roomForAName = 50;
            if (place.width() > roomForAGap)
                place.adjust(0, 0, -0.7, 0);
            painter.fillRect(place, theme::withAlpha(colourOfPart(bar.part), isDimmed ? 0.25 : 1));
            if (place.width() > roomForAName && !isDimmed)
                painter.drawText(place.adjusted(3, 0, 0, 0), Qt::AlignVCenter,
                                 painter.fontMetrics().elidedText(bar.op.isEmpty() ? shortKernelName(bar.name) : bar.op,
                                                                  Qt::ElideRight, static_cast<int>(place.width()) - 4));
        }
    }
    // The key, on the first title's line.
    double right = area.right();
    for (const StepPart part : {StepPart::Communication, StepPart::Copy, StepPart::Compute}) {
        const QString name = stepPartText(part, false);
        right -= painter.fontMetrics().horizontalAdvance(name) + 26;
        painter.fillRect(QRectF(right + 10, rowHeight() / 2 - 5, 10, 10), colourOfPart(part));
        painter.setPen(theme::muted());
        painter.drawText(QRectF(right + 24, 0, width(), rowHeight()), Qt::AlignVCenter, name);
    }
}

void StepTimelines::showRange(double startMs, double lengthMs) {
    constexpr double mostZoom = 500;
    m_lengthMs = std::clamp(lengthMs, m_wholeMs / mostZoom, m_wholeMs);
    m_startMs = std::clamp(startMs, 0.0, m_wholeMs - m_lengthMs);
    update();
}

void StepTimelines::wheelEvent(QWheelEvent* event) {
    const double share = (event->position().x() - plotArea().left()) / plotArea().width();
    const double pointedMs = m_startMs + share * m_lengthMs;
    showRange(m_startMs, m_lengthMs * std::pow(0.998, event->angleDelta().y()));
    showRange(pointedMs - share * m_lengthMs, m_lengthMs);
}

void StepTimelines::mousePressEvent(QMouseEvent* event) {
    m_draggedFrom = event->position().x();
}

void StepTimelines::mouseMoveEvent(QMouseEvent* event) {
    const double moved = event->position().x() - m_draggedFrom;
    m_draggedFrom += moved;
    showRange(m_startMs - moved / plotArea().width() * m_lengthMs, m_lengthMs);
}

void StepTimelines::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    showRange(0, m_wholeMs);
}

bool StepTimelines::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto& help = static_cast<const QHelpEvent&>(*event);
    QString text = "The wheel zooms, dragging pans, and a double click shows the whole step.";
    for (const Side& side : m_sides) {
        for (const TimelineBar& bar : side.trace->timeline.bars) {
            if (placeOf(side, bar).adjusted(-0.5, 0, 0.5, 0).contains(help.pos()))
                text = (bar.op.isEmpty() || bar.op == bar.name ? QString() : bar.op + '\n') +
                       shortKernelName(bar.name) + '\n' + millisecondsText(bar.lengthMs);
        }
    }
    QToolTip::showText(help.globalPos(), plainToolTip(text), this);
    return true;
}

} // namespace nightjar
