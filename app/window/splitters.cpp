#include "app/window/splitters.h"

#include <QSplitter>

namespace nightjar {

QVariantMap splitterStates(const QWidget& window) {
    QVariantMap states;
    for (const QSplitter* splitter : window.findChildren<QSplitter*>())
        states[splitter->objectName()] = splitter->saveState();
    states.remove({});
    return states;
}

void restoreSplitters(const QWidget& window, const QVariantMap& states) {
    for (QSplitter* splitter : window.findChildren<QSplitter*>())
        splitter->restoreState(states.value(splitter->objectName()).toByteArray());
}

} // namespace nightjar
