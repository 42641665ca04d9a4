#pragma once

#include "models/report/tables/text_table.h"

#include <QColor>
#include <QIcon>

class QPainter;

namespace nightjar {

QColor markColour(Mark mark);

/// Drawn as shapes, so that no font can lack them.
void paintMark(QPainter& painter, QPointF centre, double size, Mark mark);

/// Repaints itself, so it follows the theme and the screen's scale.
QIcon markIcon(Mark mark);

/// The dot of a series: its colour, and a shape that differs once the colours run out.
void paintSeriesSymbol(QPainter& painter, QPointF centre, double radius, int style);

} // namespace nightjar
