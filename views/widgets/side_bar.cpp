#include "views/widgets/side_bar.h"

#include "views/theme/theme.h"

#include <QActionGroup>
#include <QEvent>
#include <QLayout>

namespace nightjar {

SideBar::SideBar(QWidget* parent) : QToolBar("Pages", parent), m_pages(new QActionGroup(this)) {
    setMovable(false);
    setToolButtonStyle(Qt::ToolButtonTextUnderIcon);
    setIconSize({24, 24});
    setContentsMargins(2, 4, 2, 0);
    layout()->setSpacing(8);
    toggleViewAction()->setVisible(false);
}

QAction* SideBar::addPage(const QString& name) {
    QAction* action = m_pages->addAction(theme::lineIcon(name.toLower()), name);
    action->setObjectName(name);
    action->setCheckable(true);
    action->setIconVisibleInMenu(false);
    action->setShortcut(QKeySequence("Ctrl+" + QString::number(m_pages->actions().size())));
    action->setToolTip(name + " (" + action->shortcut().toString(QKeySequence::NativeText) + ')');
    addAction(action);
    widgetForAction(action)->setMinimumWidth(fontMetrics().averageCharWidth() * 12);
    return action;
}

void SideBar::changeEvent(QEvent* event) {
    QToolBar::changeEvent(event);
    if (event->type() != QEvent::PaletteChange)
        return;
    for (QAction* action : m_pages->actions())
        action->setIcon(theme::lineIcon(action->text().toLower()));
}

} // namespace nightjar
