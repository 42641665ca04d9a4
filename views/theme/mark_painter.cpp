#include "views/theme/mark_painter.h"

#include "views/theme/theme.h"

#include <QIconEngine>
#include <QPainter>

namespace nightjar {
namespace {

class MarkIconEngine : public QIconEngine {
public:
    explicit MarkIconEngine(Mark mark) : m_mark(mark) {}

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State) override {
        if (mode == QIcon::Selected) {
            painter->save();
            painter->setRenderHint(QPainter::Antialiasing);
            painter->setPen(Qt::NoPen);
            painter->setBrush(theme::ink(0));
            painter->drawEllipse(rect);
            painter->restore();
        }
        paintMark(*painter, QRectF(rect).center(), rect.height() * 0.8, m_mark);
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap canvas(size);
        canvas.fill(Qt::transparent);
        QPainter painter(&canvas);
        paint(&painter, canvas.rect(), mode, state);
        return canvas;
    }

    QIconEngine* clone() const override { return new MarkIconEngine(m_mark); }

private:
    Mark m_mark;
};

void paintCross(QPainter& painter, double reach) {
    painter.drawLine(QPointF(-reach, -reach), QPointF(reach, reach));
    painter.drawLine(QPointF(-reach, reach), QPointF(reach, -reach));
}

} // namespace

QColor markColour(Mark mark) {
    switch (mark) {
    case Mark::Pass:
    case Mark::Better: return theme::accent();
    case Mark::Fail:
    case Mark::Worse: return theme::alarm();
    case Mark::Changed:
    case Mark::Broken:
    case Mark::Partial:
    case Mark::Unclear: return theme::caution();
    case Mark::Record:
    case Mark::Excluded:
    case Mark::Control: return theme::ink(0.6);
    case Mark::Skip:
    case Mark::Same:
    case Mark::None: break;
    }
    return theme::ink(0.42);
}

void paintMark(QPainter& painter, QPointF centre, double size, Mark mark) {
    // The shapes are laid out in a square from -1 to 1.
    const QRectF disc(-0.72, -0.72, 1.44, 1.44);
    const QColor colour = markColour(mark);
    const auto stroke = [&](const QColor& with, double width) {
        painter.setPen(QPen(with, width, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    };
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(centre);
    painter.scale(size / 2, size / 2);
    painter.setBrush(Qt::NoBrush);
    stroke(colour, 0.26);
    switch (mark) {
    case Mark::Pass: painter.drawPolyline(QPolygonF({{-0.68, 0.05}, {-0.2, 0.55}, {0.7, -0.55}})); break;
    case Mark::Fail:
        painter.setBrush(colour);
        painter.drawRoundedRect(QRectF(-0.9, -0.9, 1.8, 1.8), 0.3, 0.3);
        stroke(theme::ink(0), 0.28);
        paintCross(painter, 0.45);
        break;
    case Mark::Record: painter.drawEllipse(QPointF(), 0.55, 0.55); break;
    case Mark::Skip: painter.drawLine(QPointF(-0.55, 0), QPointF(0.55, 0)); break;
    case Mark::Broken:
        painter.drawEllipse(disc);
        painter.drawLine(QPointF(-0.5, 0.5), QPointF(0.5, -0.5));
        break;
    case Mark::Partial:
        painter.drawEllipse(disc);
        painter.setBrush(colour);
        painter.drawPie(disc, 90 * 16, 180 * 16);
        break;
    case Mark::Unclear:
        painter.drawArc(QRectF(-0.45, -0.85, 0.9, 0.9), -90 * 16, 260 * 16);
        painter.drawLine(QPointF(0, 0.05), QPointF(0, 0.3));
        painter.drawEllipse(QPointF(0, 0.8), 0.04, 0.04);
        break;
    case Mark::Control: painter.drawPolygon(QPolygonF({{0, -0.75}, {0.75, 0}, {0, 0.75}, {-0.75, 0}})); break;
    case Mark::Better: painter.scale(1, -1); [[fallthrough]];
    case Mark::Worse:
        painter.setBrush(colour);
        painter.drawPolygon(QPolygonF({{-0.7, -0.55}, {0.7, -0.55}, {0, 0.65}}));
        break;
    case Mark::Changed: painter.drawLine(QPointF(0.38, -0.75), QPointF(-0.38, 0.75)); [[fallthrough]];
    case Mark::Same: painter.drawLines({QLineF(-0.65, -0.28, 0.65, -0.28), QLineF(-0.65, 0.28, 0.65, 0.28)}); break;
    case Mark::Excluded: paintCross(painter, 0.55); break;
    case Mark::None: break;
    }
    painter.restore();
}

QIcon markIcon(Mark mark) {
    return mark == Mark::None ? QIcon() : QIcon(new MarkIconEngine(mark));
}

void paintSeriesSymbol(QPainter& painter, QPointF centre, double radius, int style) {
    const double reach = radius * 1.35;
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme::seriesColour(style));
    switch (style / theme::seriesColourCount % 3) {
    case 0: painter.drawEllipse(centre, radius, radius); break;
    case 1: painter.drawRect(QRectF(centre - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius))); break;
    default: painter.drawPolygon(QPolygonF({{0, -reach}, {reach, reach}, {-reach, reach}}).translated(centre));
    }
}

} // namespace nightjar
