#include "views/widgets/labels.h"

#include "models/summary/document.h"
#include "views/theme/mark_painter.h"
#include "views/theme/theme.h"

#include <QPainter>

namespace nightjar {

QLabel* plainLabel(const QString& text, LabelStyle style) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    if (style == LabelStyle::Muted)
        label->setForegroundRole(QPalette::PlaceholderText);
    else if (style != LabelStyle::Normal)
        label->setFont(theme::scaledFont(style == LabelStyle::Title ? 1.7 : 1.1, QFont::DemiBold));
    return label;
}

QLabel* wrappedLabel(const QString& text, LabelStyle style) {
    QLabel* label = plainLabel(text, style);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setMinimumWidth(1);
    return label;
}

QString plainMenuText(const QString& text) {
    return doc::singleLine(text).replace('&', "&&");
}

MarkBadge::MarkBadge(Mark mark, QWidget* parent) : QWidget(parent), m_mark(mark) {
    const int side = fontMetrics().height() + 2;
    setFixedSize(side, side);
}

void MarkBadge::setMark(Mark mark) {
    m_mark = mark;
    setVisible(mark != Mark::None);
    update();
}

void MarkBadge::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    paintMark(painter, QRectF(rect()).center(), height() * 0.8, m_mark);
}

} // namespace nightjar
