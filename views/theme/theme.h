#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>
#include <QPalette>

// Colours follow the palette in force, so call these when painting rather than keeping their results.
namespace nightjar::theme {

enum class Scheme { System, Light, Dark };

void apply(Scheme scheme);
bool isDark();

QColor accent();
QColor alarm();
QColor caution();
QColor muted();
/// The text colour, thinned towards the background of views: 0 is the background.
QColor ink(double strength);
QColor withAlpha(QColor colour, double alpha);

inline constexpr int seriesColourCount = 6;
/// Tellable apart with any colour vision, and never the colour of failure.
QColor seriesColour(int index);

QFont scaledFont(double factor, QFont::Weight weight = QFont::Normal);

/// One of our line icons, in the text colour.
QIcon lineIcon(const QString& name);
QIcon applicationIcon();

} // namespace nightjar::theme
