#include "views/widgets/action_button.h"

#include <QAction>

namespace nightjar {

QPushButton* actionButton(QAction* action) {
    const QString text = action->text().remove('&');
    auto* button = new QPushButton(text);
    button->setObjectName(text);
    button->setToolTip(action->shortcut().toString(QKeySequence::NativeText));
    button->setEnabled(action->isEnabled());
    QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
    QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
    return button;
}

} // namespace nightjar
