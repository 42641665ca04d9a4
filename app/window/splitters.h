#pragma once

#include <QVariantMap>

class QWidget;

namespace nightjar {

/// Of every splitter in the window that has an object name, by that name.
QVariantMap splitterStates(const QWidget& window);
void restoreSplitters(const QWidget& window, const QVariantMap& states);

} // namespace nightjar
