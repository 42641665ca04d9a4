#include "views/widgets/wheel_guard.h"

#include <QEvent>
#include <QWidget>

namespace nightjar {

namespace {

class WheelGuard : public QObject {
public:
    using QObject::QObject;

    bool eventFilter(QObject*, QEvent* event) override { return event->type() == QEvent::Wheel; }
};

} // namespace

void ignoreWheel(QWidget& editor) {
    editor.setFocusPolicy(Qt::StrongFocus);
    editor.installEventFilter(new WheelGuard(&editor));
}

} // namespace nightjar
